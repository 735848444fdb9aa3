import { svg, number, seconds } from './dom.js';

const SPAN = 60_000;
const LABELS = 52; // pixels on the right
const CEILING = 1.6; // a gap past this share of its limit runs along the top

/** Maps time and values from 0 to `max` onto a chart as it is laid out now. */
function scales(chart, moments, max) {
  const { width, height } = chart.getBoundingClientRect();
  const right = width - LABELS;
  const now = moments.at(-1).at;
  return {
    right,
    height,
    x: at => Math.max(0, right * (1 - (now - at) / SPAN)).toFixed(1),
    y: value => (1 + (height - 2) * (1 - Math.min(value, max) / max)).toFixed(1),
  };
}

/** Splits the moments wherever `key` changes. */
function stretches(moments, key) {
  const all = [];
  moments.forEach((moment, i) => {
    if (i === 0 || key(moment) !== key(moments[i - 1])) all.push([]);
    all.at(-1).push(moment);
  });
  return all;
}

/** A line over a tinted area, broken where `value` is undefined. */
function series({ x, y }, moments, value, kind) {
  return stretches(moments, moment => value(moment) === undefined)
    .filter(stretch => value(stretch[0]) !== undefined)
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
    svg('text', { class: kind, x: right + 8, y: y(value), dy: '0.35em' }, label),
  ];
}

const backdrop = ({ right, height }) => svg('rect', { class: 'backdrop', width: right, height, rx: 4 });

export function drawGaps(chart, { moments, departures, settings }, instance) {
  const scale = scales(chart, moments, CEILING);
  const warnAt = moments.findLast(moment => moment.readings[instance])?.readings[instance].warnAt;
  const marks = departures
    .filter(({ instance: who, at }) => who === instance && at > moments[0].at && scale.x(at) > 0)
    .map(({ at, cause }) =>
      svg('g', { class: `mark ${cause === 'graceful' ? 'graceful' : 'evicted'}` },
        svg('title', {}, cause),
        svg('line', { x1: scale.x(at), x2: scale.x(at), y1: 8, y2: scale.height }),
        svg('circle', { cx: scale.x(at), cy: 8, r: 4 })));
  chart.replaceChildren(
    backdrop(scale),
    ...series(scale, moments, moment => moment.readings[instance]?.uncutGap, 'uncut'),
    ...series(scale, moments, moment => moment.readings[instance]?.gap, 'gap'),
    ...(warnAt ? rule(scale, warnAt, 'warn', seconds(warnAt * settings.intervalMillis)) : []),
    ...rule(scale, 1, 'limit', seconds(settings.intervalMillis)),
    ...marks);
}

export function drawBacklog(chart, { moments }) {
  const peak = Math.max(100, ...moments.map(moment => Math.max(moment.lag, moment.staged)));
  const step = 10 ** Math.floor(Math.log10(peak));
  const top = Math.ceil(peak / step) * step;
  const scale = scales(chart, moments, top * 1.15);
  chart.replaceChildren(
    backdrop(scale),
    ...rule(scale, top, 'grid', number(top)),
    ...series(scale, moments, moment => moment.lag, 'lag'),
    ...series(scale, moments, moment => moment.staged || undefined, 'staged'));
}

/** Where each stretch of one value of `field` lies on the time axis. */
function spans({ x }, moments, field) {
  return stretches(moments, moment => moment[field]).map(([first], i, all) => {
    const from = Number(x(first.at));
    return { value: first[field], from, width: x((all[i + 1]?.[0] ?? moments.at(-1)).at) - from };
  });
}

export function drawStrategies(chart, { moments }) {
  const scale = scales(chart, moments, 1);
  chart.replaceChildren(...spans(scale, moments, 'strategy').flatMap(({ value, from, width }) => [
    svg('rect', { class: 'span', x: from, width: Math.max(0, width - 2), height: scale.height, rx: 4 }),
    svg('text', { x: from + width / 2, y: 14, 'text-anchor': 'middle' }, width > 64 ? value : ''),
  ]));
}

export function drawHealth(chart, { moments }) {
  const scale = scales(chart, moments, 1);
  const bars = spans(scale, moments, 'health').map(({ value, from, width }) =>
    svg('rect', { 'data-health': value, x: from, width, height: 14 }, svg('title', {}, value)));
  const ticks = [60, 45, 30, 15, 0].map(ago => {
    const anchor = { 60: 'start', 0: 'end' }[ago] ?? 'middle';
    const x = scale.x(moments.at(-1).at - ago * 1000);
    return svg('text', { x, y: 32, 'text-anchor': anchor }, ago ? `-${ago} s` : 'now');
  });
  chart.replaceChildren(backdrop({ right: scale.right, height: 14 }), ...bars, ...ticks);
}
