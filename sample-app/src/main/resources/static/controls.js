// The buttons, and the line under each group that says what it does or why it cannot.
import { byId, capitalized, number, plural, setText } from './dom.js';

const REFUSAL_MILLIS = 6000;

const HANG_EFFECTS = {
  observed: 'The shorter hang causes a warning. The longer one evicts its instance.',
  protected: 'The shorter hang causes a warning. The longer one still evicts its instance.',
  workers: 'Health reports the hung call, but the other calls go on and nobody is evicted.',
  auto: 'Health reports the hung call, but the other calls go on and nobody is evicted.',
  staged: 'The listener is not held up. After 2 s, another thread repeats the call.',
};

const OUTAGE_EFFECTS = {
  observed: 'While it is away, one good order after another becomes a dead letter.',
  protected: 'While it is away, one good order after another becomes a dead letter.',
  workers: 'While it is away, orders become dead letters, but no faster than on one thread.',
  auto: 'While it is away, orders wait for up to a minute, and none becomes a dead letter.',
  staged: 'While it is away, orders wait in the table, and are given up after ten attempts.',
};

let refusalTimer;

/** The last request for a setting. The next waits for it, so that the server gets them in the order of the clicks. */
let lastSetting = Promise.resolve();

const buttons = selector => [...document.querySelectorAll(`${selector} button`)];

function showRefusal(message) {
  clearTimeout(refusalTimer);
  setText(byId('refusal'), message);
  refusalTimer = setTimeout(() => setText(byId('refusal'), ''), REFUSAL_MILLIS);
}

async function reasonOf(response) {
  const problem = await response.json().catch(() => ({}));
  return problem.detail ?? `The sample answered with HTTP ${response.status}.`;
}

/** Has no timeout: Add and Remove wait for the calls in progress, which may be hanging. */
async function post(path) {
  showRefusal('');
  try {
    const response = await fetch(`controls/${path}`, { method: 'POST', headers: { 'X-Requested-With': 'page' } });
    if (!response.ok) showRefusal(await reasonOf(response));
  } catch {
    showRefusal('The sample did not answer, so that may not have been done.');
  }
}

function onClick(button, action) {
  button.addEventListener('click', () => button.ariaDisabled === 'true' || action());
}

function wireSetting(group, path) {
  buttons(group).forEach(button => onClick(button, () => {
    lastSetting = lastSetting.then(() => post(path + button.value));
  }));
}

function wireInstances(id) {
  const button = byId(id);
  onClick(button, async () => {
    if (button.ariaBusy === 'true') return;
    button.ariaBusy = 'true';
    await post(id);
    button.ariaBusy = null;
  });
}

export function wireControls() {
  wireSetting('#strategy', 'strategy?name=');
  wireSetting('#latency', 'latency?millis=');
  wireSetting('#capacity', 'capacity?calls=');
  wireSetting('#away', 'downstream?away=');
  wireSetting('#hang', 'hang?seconds=');
  ['add', 'remove'].forEach(wireInstances);
}

/** Each instance goes on emptying the table after a switch from Staged, beside its listener's own calls. */
function throughputHelp({ settings: { strategy, latencyMillis, capacity, away, rate, stagingWorkers }, instances, moments }) {
  if (away) return 'The payment service is away, so no order can be handled.';
  if (latencyMillis === 0) return 'Calls take no time.';
  const { staged, load } = moments.at(-1);
  const fromListeners = strategy === 'staged' ? 0 : load.workers ?? instances.length;
  const fromTable = strategy === 'staged' || staged > 0 ? instances.length * stagingWorkers : 0;
  const calls = Math.min(capacity, fromListeners + fromTable);
  const until = fromListeners > 0 && fromTable > 0 ? ' until the table is empty' : '';
  return `With ${plural(calls, 'call')} at a time${until}, ${number(Math.round(calls * 1000 / latencyMillis))} orders a second `
    + `can be handled. ${number(rate)} arrive.`;
}

function capacityHelp({ current, moments }) {
  const { calls, capacity } = moments.at(-1).load;
  return current && calls > capacity ? `Further calls queue: ${number(calls - capacity)} now.` : 'Further calls queue.';
}

function hangHelp({ hangs, current, settings }) {
  if (current && hangs.calls.length > 0) {
    return hangs.calls.map(({ instance }) => `A call of ${instance} is hanging now.`).join(' ');
  }
  if (current && hangs.nextMillis > 0) return `The next call will hang for ${hangs.nextMillis / 1000} s.`;
  return HANG_EFFECTS[settings.strategy];
}

function pendingChange({ answered }) {
  if (answered && byId('remove').ariaBusy) return 'Removing an instance, once the calls in progress have ended.';
  if (answered && byId('add').ariaBusy) return 'Adding an instance, once any restart or removal has ended.';
  return undefined;
}

function instancesHelp({ instances, settings: { maxInstances } }) {
  if (instances.length <= 1) return 'The last instance cannot be removed, or nothing would handle the orders.';
  if (instances.length >= maxInstances) return `Each of the ${maxInstances} partitions has its own instance, so another would be idle.`;
  return `${instances.length} instances share ${maxInstances} partitions.`;
}

export function showControls(state) {
  const { settings, instances } = state;
  const press = (id, value) => buttons(id).forEach(button => { button.ariaPressed = button.value === String(value); });
  press('#strategy', settings.strategy);
  press('#latency', settings.latencyMillis);
  press('#capacity', settings.capacity);
  press('#away', settings.away);
  buttons('#hang').forEach(button => {
    button.value = Math.round(button.dataset.intervals * settings.intervalMillis / 1000);
    setText(button, `${button.value} s`);
  });
  // Not `disabled`, which would take the keyboard focus away from the button that was just used.
  const atLimit = { remove: instances.length <= 1, add: instances.length >= settings.maxInstances };
  buttons('#controls').forEach(button => { button.ariaDisabled = !state.answered || atLimit[button.id] === true; });

  setText(byId('workers'), String(settings.workers));
  setText(byId('staging-workers'), String(settings.stagingWorkers));
  const restarting = state.answered && state.restarting;
  const pending = pendingChange(state);
  setText(byId('strategy-about'), document.querySelector('#strategy [aria-pressed=true] > span').textContent);
  setText(byId('strategy-help'), restarting
    ? `Restarting as ${capitalized(settings.strategy)}, once the calls in progress have ended.`
    : 'A switch restarts the instances one by one.');
  setText(byId('latency-help'), throughputHelp(state));
  setText(byId('capacity-help'), capacityHelp(state));
  setText(byId('away-help'), OUTAGE_EFFECTS[settings.strategy]);
  setText(byId('hang-help'), hangHelp(state));
  setText(byId('instances-help'), pending ?? instancesHelp(state));
  byId('strategy-help').classList.toggle('active', restarting);
  byId('instances-help').classList.toggle('active', Boolean(pending));
  byId('away-help').classList.toggle('active', settings.away);
  byId('hang-help').classList.toggle('active', state.current && (state.hangs.calls.length > 0 || state.hangs.nextMillis > 0));
}
