import { svg, capitalized, number, seconds } from './dom.js';
import { periods, stretches } from './timeline.js';

const SPAN = 60_000;
const LABELS = 42; // pixels on the right
const CEILING = 1.6; // a gap past this share of its limit runs along the top
const MAX_CAPACITY_SHOWN = 100;
const CHARACTER = 7; // pixels, at most

/** Maps time and values from 0 to `max` onto a chart as it is laid out now. */
function scales(chart, now, max) {
  const { width, height } = chart.getBoundingClientRect();
  const right = width - LABELS;
  return {
    right,
    height,
    x: at => Math.max(0, right * (1 - (now - at) / SPAN)).toFixed(1),
    y: value => (1 + (height - 2) * (1 - Math.min(value, max) / max)).toFixed(1),
  };
}

const visible = ({ moments, now }) => moments.filter(moment => now - moment.at <= SPAN);

/** A line over a tinted area, broken where there is no value. */
function series({ x, y }, moments, value, kind) {
  const known = moment => Number.isFinite(value(moment));
  return stretches(moments, known)
    .filter(stretch => known(stretch[0]))
    .flatMap(stretch => {
      const points = stretch.map(moment => `${x(moment.at)},${y(value(moment))}`).join(' ');
      const floor = `${x(stretch.at(-1).at)},${y(0)} ${x(stretch[0].at)},${y(0)}`;
      return [
        svg('polygon', { class: `area ${kind}`, points: `${points} ${floor}` }),
        svg('polyline', { class: `line ${kind}`, points }),
      ];
    });
}

function rule({ right, y }, value, kind, label) {
  return [
    svg('line', { class: `rule ${kind}`, x1: 0, x2: right, y1: y(value), y2: y(value) }),
    svg('text', { class: kind, x: right + 6, y: y(value), dy: '0.35em' }, label),
  ];
}

const backdrop = ({ right, height }) => svg('rect', { class: 'backdrop', width: right, height, rx: 4 });

function departureMarks(scale, { departures, now }, instance) {
  return departures
    .filter(departure => departure.instance === instance && now - departure.at < SPAN)
    .map(({ at, cause }) =>
      svg('g', { class: `mark ${cause === 'graceful' ? 'graceful' : 'evicted'}` },
        svg('title', {}, cause),
        svg('line', { x1: scale.x(at), x2: scale.x(at), y1: 8, y2: scale.height }),
        svg('circle', { cx: scale.x(at), cy: 8, r: 4 })));
}

export function drawGaps(chart, state, instance) {
  const moments = visible(state);
  const readings = moments.map(moment => moment.readings[instance]).filter(Boolean);
  // With keep-alive, the limit is longer during a call than during a poll.
  const limit = Math.max(state.settings.intervalMillis, ...readings.map(reading => reading.limitMillis));
  const warnAt = readings.findLast(reading => reading.limitMillis === limit)?.warnAt;
  const millis = field => ({ readings: { [instance]: reading } }) => reading && reading[field] * reading.limitMillis;
  const scale = scales(chart, state.now, CEILING * limit);
  chart.replaceChildren(
    backdrop(scale),
    ...series(scale, moments, millis('uncutGap'), 'uncut'),
    ...series(scale, moments, millis('gap'), 'gap'),
    ...(warnAt ? rule(scale, warnAt * limit, 'warn', seconds(warnAt * limit)) : []),
    ...rule(scale, limit, 'limit', seconds(limit)),
    ...departureMarks(scale, state, instance));
}

export function drawBacklog(chart, state) {
  const moments = visible(state);
  const peak = Math.max(100, ...moments.map(moment => Math.max(moment.lag, moment.staged)));
  const step = 10 ** Math.floor(Math.log10(peak));
  const top = Math.ceil(peak / step) * step;
  const scale = scales(chart, state.now, top * 1.15);
  chart.replaceChildren(
    backdrop(scale),
    ...rule(scale, top, 'grid', top < 10_000 ? number(top) : top.toLocaleString('en', { notation: 'compact' })),
    ...series(scale, moments, moment => moment.lag, 'lag'),
    ...series(scale, moments, moment => moment.staged || undefined, 'staged'));
}

export function drawLoad(chart, state) {
  const moments = visible(state);
  // A capacity far above the calls would flatten them, so it stays off the chart.
  const shown = ({ capacity }) => capacity <= MAX_CAPACITY_SHOWN ? capacity : undefined;
  const peak = Math.max(10, ...moments.map(({ load }) => Math.max(load.calls, load.workers, shown(load) ?? 0)));
  const top = Math.ceil(peak / 10) * 10;
  const scale = scales(chart, state.now, top * 1.15);
  const outages = spans(scale, { ...state, moments: moments.map(({ at, load }) => ({ at, away: load.away })) }, 'away')
    .filter(({ value }) => value)
    .map(({ from, width }) => svg('rect', { class: 'area away', x: from, width, height: scale.height }));
  chart.replaceChildren(
    backdrop(scale),
    ...outages,
    ...rule(scale, top, 'grid', number(top)),
    ...series(scale, moments, ({ load }) => load.calls, 'calls'),
    ...series(scale, moments, ({ load }) => shown(load), 'capacity'),
    ...series(scale, moments, ({ load }) => load.workers, 'workers'));
}

/** Where each period of one value of `field` lies on the time axis. */
function spans({ x }, state, field) {
  return periods(state, field)
    .map(({ value, from, to }) => ({ value, from: Number(x(from)), width: x(to) - x(from) }))
    .filter(({ width }) => width > 0);
}

export function drawStrategies(chart, state) {
  const scale = scales(chart, state.now, 1);
  chart.replaceChildren(...spans(scale, state, 'strategy').flatMap(({ value = 'no data', from, width }) => [
    svg('rect', { class: 'span', x: from, width: Math.max(0, width - 2), height: scale.height, rx: 4 }),
    ...(width > value.length * CHARACTER
      ? [svg('text', { x: from + width / 2, y: 14, 'text-anchor': 'middle' }, capitalized(value))]
      : []),
  ]));
}

export function drawHealth(chart, state) {
  const scale = scales(chart, state.now, 1);
  const bars = spans(scale, state, 'health').map(({ value = 'UNKNOWN', from, width }) =>
    svg('rect', { 'data-health': value, x: from, width, height: 14 }, svg('title', {}, value)));
  const ticks = (scale.right > 400 ? [60, 45, 30, 15, 0] : [60, 30, 0]).map(ago => {
    const anchor = { 60: 'start', 0: 'end' }[ago] ?? 'middle';
    return svg('text', { x: scale.x(state.now - ago * 1000), y: 30, 'text-anchor': anchor }, ago ? `${ago} s ago` : 'now');
  });
  chart.replaceChildren(backdrop({ right: scale.right, height: 14 }), ...bars, ...ticks);
}
