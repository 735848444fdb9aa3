// The health card: the status, and the reasons for it in plain words.
import { byId, html, setBadge, setChildren } from './dom.js';
import { backlogGrowth } from './totals.js';

/** A problem that is not listed here is shown with the server's own detail alone. */
const MEANINGS = {
  'slow-gap': 'A batch or a call has taken most of max.poll.interval.ms.',
  'slow-p99': 'A recent batch or call came near the limit, or passed it. This clears by itself once they are quick.',
  'past-limit': 'A batch or a call has taken longer than max.poll.interval.ms.',
  'falling-behind': 'Orders have arrived faster than they were handled. To drain the backlog, calls must be quicker, or more must run at a time.',
  outage: 'Every call fails, so orders wait for the payment service to come back.',
  stagingTable: 'The table has filled faster than it was emptied. Add an instance, or try a quicker call.',
};

const note = text => html('li', {}, html('p', {}, text));

/** One item for each kind of problem, with all the instances that have it and the measurements of the first. */
function describe(problems) {
  return [...new Set(problems.map(problem => problem.name))].map(name => {
    const same = problems.filter(problem => problem.name === name);
    const [{ instance, detail }] = same;
    return html('li', {},
      html('p', {}, html('b', {}, name), instance ? ` ${same.map(problem => problem.instance).join(', ')}` : ''),
      html('p', {}, MEANINGS[name] ?? ''),
      html('p', { class: 'help' }, same.length > 1 ? `${instance}: ${detail}` : detail));
  });
}

function reasons(state) {
  const { problems, settings, moments } = state;
  const { health } = moments.at(-1);
  if (problems.length === 0 && health !== 'UP') return [note('The cause has just cleared.')];
  if (problems.length === 0) {
    return [note(backlogGrowth(state) > 0
      ? 'No alarm yet. The backlog is growing, and health turns DEGRADED if that goes on.'
      : 'No health check reports a problem.')];
  }
  const capped = settings.strategy === 'observed' && health === 'DEGRADED' && problems.some(it => it.name === 'past-limit');
  return [...describe(problems), ...(capped ? [note('In Observed mode, health goes no lower than DEGRADED.')] : [])];
}

export function showHealth(state) {
  setBadge(byId('health'), state.current ? state.moments.at(-1).health : 'UNKNOWN');
  setChildren(byId('problems'), state.current ? reasons(state) : [note('There is no current reading.')]);
}
