// The consumer group: a lane for each instance, the partitions, and the departures.
import { byId, capitalized, html, number, seconds, setBadge, setChildren, setText, timeOfDay } from './dom.js';
import { drawGaps } from './charts.js';

function newLane(instance) {
  const lane = byId('lane').content.firstElementChild.cloneNode(true);
  lane.dataset.instance = lane.querySelector('h3').dataset.owner = lane.querySelector('h3').textContent = instance;
  lane.querySelector('svg').setAttribute('aria-label', `Time since the last poll of ${instance}, over the last minute`);
  return lane;
}

function showLane(lane, state) {
  const { instance } = lane.dataset;
  const reading = state.current ? state.moments.at(-1).readings[instance] : undefined;
  const notes = reading ? [
    ...(reading.evicted ? ['out of the group'] : []),
    ...(state.hangs.calls.some(call => call.instance === instance) ? ['a call hangs'] : []),
    ...reading.problems,
  ] : [];
  setText(lane.querySelector('.now'), reading ? seconds(reading.gap * reading.limitMillis) : '–');
  setBadge(lane.querySelector('.badge'), reading?.health ?? (state.current ? 'STARTING' : 'UNKNOWN'));
  setText(lane.querySelector('.problems'), notes.join(', '));
  drawGaps(lane.querySelector('svg'), state, instance);
}

export function showLanes(state) {
  const lanes = byId('lanes');
  if ([...lanes.children].map(lane => lane.dataset.instance).join() !== state.instances.join()) {
    lanes.replaceChildren(...state.instances.map(newLane));
  }
  [...lanes.children].forEach(lane => showLane(lane, state));
}

export function showPartitions({ partitions, rebalancing }) {
  const max = Math.max(100, ...partitions.map(partition => partition.lag));
  const rows = partitions.map(({ number: index, owner, lag }) =>
    html('tr', {},
      html('td', {}, String(index)),
      html('td', { 'data-owner': owner ?? '' }, owner ?? (rebalancing ? 'rebalancing' : 'no owner')),
      html('td', {}, html('progress', { max, value: lag, 'aria-hidden': true })),
      html('td', {}, number(lag))));
  const unknown = html('tr', {}, html('td', { colspan: 4 }, 'Unknown: the broker does not answer.'));
  setChildren(byId('partitions'), rows.length > 0 ? rows : [unknown]);
}

export function showDepartures({ departures, count }) {
  const listed = departures.filter(({ cause }) => cause !== 'graceful').length;
  setText(byId('departures-help'), departures.length === 0 ? 'No instance has left the group.'
    : listed < count.evictions ? `The latest ${listed} of ${number(count.evictions)} evictions are listed.`
    : 'A switch or Remove is graceful. The others are evictions.');
  setChildren(byId('departures'), departures.map(({ at, instance, strategy, cause, evidence }) =>
    html('li', {},
      html('span', { 'data-owner': instance }, instance),
      html('code', { 'data-cause': cause }, cause),
      html('time', {}, timeOfDay(at)),
      cause === 'graceful' ? '' : html('p', {}, `Evicted under ${capitalized(strategy)}: ${evidence}`))));
}
