// The buttons, and the line under each group that says what it does or why it cannot.
import { byId, capitalized, number, plural, setText } from './dom.js';

const REFUSAL_MILLIS = 6000;

const HANG_EFFECTS = {
  observed: 'The shorter hang causes a warning. The longer one evicts its instance.',
  protected: 'The shorter hang causes a warning. The longer one still evicts its instance.',
  workers: 'Health reports the hung call, but the other calls go on and nobody is evicted.',
  staged: 'The listener is not held up. After 2 s, another thread repeats the call.',
};

let refusalTimer;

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

/** Has no timeout: a restart waits for the calls in progress, which may be hanging. */
async function send(button, path) {
  if (button.ariaDisabled === 'true' || button.ariaBusy === 'true') return;
  showRefusal('');
  button.ariaBusy = 'true';
  try {
    const response = await fetch(`controls/${path}${button.value}`, { method: 'POST', headers: { 'X-Requested-With': 'page' } });
    if (!response.ok) showRefusal(await reasonOf(response));
  } catch {
    showRefusal('The sample did not answer, so that may not have been done.');
  } finally {
    button.ariaBusy = null;
  }
}

export function wireControls() {
  const wire = (button, path) => button.addEventListener('click', () => send(button, path));
  buttons('#strategy').forEach(button => wire(button, 'strategy?name='));
  buttons('#latency').forEach(button => wire(button, 'latency?millis='));
  buttons('#hang').forEach(button => wire(button, 'hang?seconds='));
  wire(byId('add'), 'add');
  wire(byId('remove'), 'remove');
}

function capacityHelp({ settings: { strategy, latencyMillis, rate, workers, stagingWorkers }, instances }) {
  if (latencyMillis === 0) return 'Calls take no time.';
  const calls = instances.length * ({ workers, staged: stagingWorkers }[strategy] ?? 1);
  return `With ${plural(calls, 'call')} at a time, ${number(Math.round(calls * 1000 / latencyMillis))} orders a second `
    + `can be handled. ${number(rate)} arrive.`;
}

function hangHelp({ hangs, current, settings }) {
  if (current && hangs.calls.length > 0) {
    return hangs.calls.map(({ instance }) => `A call of ${instance} is hanging now.`).join(' ');
  }
  if (current && hangs.nextMillis > 0) return `The next call will hang for ${hangs.nextMillis / 1000} s.`;
  return HANG_EFFECTS[settings.strategy];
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
  buttons('#hang').forEach(button => {
    button.value = Math.round(button.dataset.intervals * settings.intervalMillis / 1000);
    setText(button, `${button.value} s`);
  });
  // Not `disabled`, which would take the keyboard focus away from the button that was just used.
  const atLimit = { remove: instances.length <= 1, add: instances.length >= settings.maxInstances };
  buttons('#controls').forEach(button => { button.ariaDisabled = !state.answered || atLimit[button.id] === true; });

  setText(byId('workers'), String(settings.workers));
  setText(byId('staging-workers'), String(settings.stagingWorkers));
  setText(byId('strategy-help'), state.restarting
    ? `Restarting as ${capitalized(settings.strategy)}, once the calls in progress have ended.`
    : 'A switch restarts the instances one by one.');
  setText(byId('latency-help'), capacityHelp(state));
  setText(byId('hang-help'), hangHelp(state));
  setText(byId('instances-help'), instancesHelp(state));
  byId('strategy-help').classList.toggle('active', state.restarting);
  byId('hang-help').classList.toggle('active', state.current && (state.hangs.calls.length > 0 || state.hangs.nextMillis > 0));
}
