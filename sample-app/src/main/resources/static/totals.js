// The counters, and the backlog's figures.
import { byId, capitalized, number, plural, setText } from './dom.js';
import { stretches } from './timeline.js';

const TREND_MILLIS = 6000;

/** How many orders a second the backlog gained lately. Zero unless both halves of that time agree. */
export function backlogGrowth({ moments, settings }) {
  const unbroken = stretches(moments, moment => moment.lag === null).at(-1);
  const last = unbroken.at(-1);
  const [first, middle] = [1, 0.5].map(share => unbroken.findLast(({ at }) => last.at - at >= share * TREND_MILLIS));
  if (!first || last.lag === null) return 0;
  const rate = (from, to) => 1000 * (to.lag + to.staged - from.lag - from.staged) / (to.at - from.at);
  const halves = [rate(first, middle), rate(middle, last)];
  // Less than a second's orders is only what is on its way to a commit.
  const large = last.lag + last.staged > settings.rate;
  return large && halves[0] * halves[1] > 0 ? Math.round(rate(first, last)) : 0;
}

function showCount(id, value) {
  setText(byId(id), value === null ? '?' : number(value));
  byId(id).classList.toggle('some', value > 0);
}

/** A line for each strategy, such as "9 under Observed". */
function byStrategy(counts, words) {
  return Object.entries(counts)
    .sort(([, a], [, b]) => b - a)
    .map(([strategy, count]) => `${number(count)} ${words} ${capitalized(strategy)}`)
    .join('\n');
}

function whyRepeats({ repeatedAfter }, strategy) {
  const fromKafka = Object.keys(repeatedAfter).filter(it => it !== 'staged');
  const earlier = fromKafka.filter(it => it !== strategy).map(capitalized).sort();
  return [
    fromKafka.length > 0 && 'Kafka delivers an order again if it was handled but not committed, as when its instance is evicted.',
    earlier.length > 0 && `So work done under ${earlier.join(' or ')} can still be repeated after a switch.`,
    repeatedAfter.staged && 'A staged order is sent again if its call takes over 2 s.',
  ].filter(Boolean).join(' ');
}

export function showTotals(state) {
  const { count, settings, instances, moments } = state;
  setText(byId('summary'), `${plural(settings.rate, 'order')} a second, ${plural(instances.length, 'instance')}, `
    + `max.poll.interval.ms = ${settings.intervalMillis}`);
  ['handled', 'lost', 'repeated', 'evictions'].forEach(id => showCount(id, count[id]));
  showCount('given-up', Object.values(count.givenUpUnder).reduce((sum, some) => sum + some, 0));
  setText(byId('given-up-help'), byStrategy(count.givenUpUnder, 'under') || 'orders given up after failed calls');
  setText(byId('repeated-help'), byStrategy(count.repeatedAfter, 'caused under') || 'extra calls for a handled order');
  setText(byId('evictions-help'), byStrategy(count.evictionsUnder, 'under') || 'times an instance was put out of the group');
  setText(byId('repeats-note'), whyRepeats(count, settings.strategy));

  ['lag', 'staged'].forEach(id => showCount(id, moments.at(-1)[id]));
  const { calls, workers } = moments.at(-1).load;
  showCount('calls', calls);
  setText(byId('workers-limit'), workers === null ? 'no' : number(workers));
  const growth = state.current ? backlogGrowth(state) : 0;
  setText(byId('trend'), growth ? `${growth > 0 ? 'growing' : 'draining'} by ${number(Math.abs(growth))} a second` : '');
  byId('trend').classList.toggle('growing', growth > 0);
}
