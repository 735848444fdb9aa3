// Fetches the state, and decides whether it may be shown as the present one.
import { byId, setText, timeOfDay } from './dom.js';
import { drawBacklog, drawHealth, drawLoad, drawStrategies } from './charts.js';
import { showControls, wireControls } from './controls.js';
import { showDepartures, showLanes, showPartitions } from './group.js';
import { showHealth } from './health.js';
import { MAX_SILENCE } from './timeline.js';
import { showTotals } from './totals.js';

const REFRESH_MILLIS = 400;

/** The last answer, and when it came by this page's own clock. */
let last;

/** Gives undefined for any failure. A frozen server accepts the connection, so only a timeout reveals it. */
async function fetchState() {
  try {
    const response = await fetch('state', { signal: AbortSignal.timeout(MAX_SILENCE) });
    return response.ok ? await response.json() : undefined;
  } catch {
    return undefined;
  }
}

function noticeFor({ answered, current, moments, partitions }) {
  const figures = `The figures are from ${timeOfDay(moments.at(-1).at)}.`;
  if (!answered) return `The sample does not answer. ${figures}`;
  if (!current) return `The sample answers, but has stopped measuring. ${figures}`;
  return partitions.length === 0 ? 'The Kafka broker does not answer, so the backlog and Lost are unknown.' : '';
}

function show(state) {
  document.body.classList.toggle('stale', !state.current);
  setText(byId('notice'), noticeFor(state));
  [showHealth, showTotals, showControls, showLanes, showPartitions, showDepartures].forEach(part => part(state));
  drawStrategies(byId('strategy-strip'), state);
  drawLoad(byId('load'), state);
  drawBacklog(byId('backlog'), state);
  drawHealth(byId('health-strip'), state);
}

async function refresh() {
  const answer = await fetchState();
  setTimeout(refresh, REFRESH_MILLIS);
  if (answer) last = { answer, receivedAt: Date.now() };
  if (!last) return setText(byId('notice'), 'The sample does not answer.');
  // Time goes on without answers, so the charts show the silence.
  const now = last.answer.now + Date.now() - last.receivedAt;
  const answered = Boolean(answer);
  const current = answered && now - answer.moments.at(-1).at <= MAX_SILENCE;
  const state = { ...last.answer, now, answered, current };
  show(state);
  window.onresize = () => show(state); // The charts are drawn in pixels.
}

wireControls();
refresh();
