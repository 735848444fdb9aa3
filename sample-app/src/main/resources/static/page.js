import { byId, html, svg, number, seconds } from './dom.js';
import { drawBacklog, drawGaps, drawHealth, drawStrategies } from './charts.js';

const UNREACHABLE = 'The sample does not answer. This is the last that it said.';

function notify(message) {
  byId('notice').textContent = message;
  byId('notice').hidden = !message;
}

function badge(node, health) {
  if (node.textContent !== health) node.textContent = health;
  node.dataset.health = health;
  return node;
}

function showSummary({ settings, instances, count, moments }) {
  const { health, lag, staged } = moments.at(-1);
  badge(byId('health'), health);
  byId('summary').textContent = `${settings.rate} orders a second, ${instances.length} `
    + `${instances.length === 1 ? 'instance' : 'instances'}, max.poll.interval.ms = ${settings.intervalMillis}`;
  Object.entries({ ...count, lag, staged }).forEach(([id, value]) => {
    byId(id).textContent = number(value);
    byId(id).classList.toggle('some', value > 0);
  });
}

function showControls({ settings, instances }) {
  const press = (id, value) => [...byId(id).children]
    .forEach(button => button.setAttribute('aria-pressed', button.value === String(value)));
  press('strategy', settings.strategy);
  press('latency', settings.latencyMillis);
  byId('remove').disabled = instances.length <= 1;
  byId('add').disabled = instances.length >= settings.maxInstances;
}

function showLanes(state) {
  const { readings } = state.moments.at(-1);
  byId('lanes').replaceChildren(...state.instances.map(instance => {
    const reading = readings[instance];
    return html('div', { class: 'lane', 'data-instance': instance },
      html('div', {},
        html('h3', { 'data-owner': instance }, instance),
        html('p', { class: 'now' }, reading ? seconds(reading.gap * state.settings.intervalMillis) : '–'),
        badge(html('span', { class: 'badge' }), reading?.health ?? 'STARTING'),
        html('p', { class: 'problems' }, reading?.problems.join(', ') ?? '')),
      svg('svg', { role: 'img', 'aria-label': `Time between the polls of ${instance}` }));
  }));
  // A chart is drawn to its size, which it has only once it is in the document.
  [...byId('lanes').children].forEach(lane => drawGaps(lane.lastChild, state, lane.dataset.instance));
}

function showPartitions({ partitions }) {
  const max = Math.max(100, ...partitions.map(partition => partition.lag));
  byId('partitions').replaceChildren(...partitions.map(({ number: index, owner, lag }) =>
    html('tr', {},
      html('td', {}, String(index)),
      html('td', { 'data-owner': owner ?? '' }, owner ?? 'rebalancing'),
      html('td', {}, html('progress', { max, value: lag, 'aria-hidden': true })),
      html('td', {}, number(lag)))));
}

function showDepartures({ departures }) {
  const list = byId('departures');
  const rows = departures.map(({ at, instance, cause, evidence }) =>
    html('li', {},
      html('span', { 'data-owner': instance }, instance),
      html('code', { 'data-cause': cause }, cause),
      html('time', {}, new Date(at).toLocaleTimeString('en-GB')),
      cause === 'graceful' ? '' : html('p', {}, evidence)));
  // Left alone when nothing changed, so that a selection in it survives.
  if (rows.map(row => row.textContent).join('') !== list.textContent) list.replaceChildren(...rows);
}

async function fetchState() {
  const response = await fetch('state').catch(() => undefined);
  return response?.ok ? response.json() : undefined;
}

async function refresh() {
  try {
    const state = await fetchState();
    if (!state) return notify(UNREACHABLE);
    if (byId('notice').textContent === UNREACHABLE) notify('');
    [showSummary, showControls, showLanes, showPartitions, showDepartures].forEach(show => show(state));
    drawStrategies(byId('strategy-strip'), state);
    drawBacklog(byId('backlog'), state);
    drawHealth(byId('health-strip'), state);
  } finally {
    setTimeout(refresh, 400);
  }
}

/** A restart waits for the call in progress, so a control can take seconds. */
async function control(button, path) {
  button.setAttribute('aria-busy', true);
  try {
    const response = await fetch(`controls/${path}`, { method: 'POST', headers: { 'X-Requested-With': 'page' } });
    notify(response.ok ? '' : (await response.json()).detail ?? `The sample answered ${response.status}.`);
  } catch {
    notify(UNREACHABLE);
  } finally {
    button.removeAttribute('aria-busy');
  }
}

function wire(selector, path) {
  document.querySelectorAll(selector)
    .forEach(button => button.addEventListener('click', () => control(button, path + button.value)));
}

wire('#strategy button', 'strategy?name=');
wire('#latency button', 'latency?millis=');
wire('#hang button', 'hang?seconds=');
wire('#add', 'add');
wire('#remove', 'remove');
refresh();
