// Every query and rule against a real Prometheus, while the sample is taken through an incident.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dashboard, interpolate, queries, rules } from './files.js';
import { startPrometheus, startSample, startSampleOn, until } from './stack.js';

const KEEP_ALIVE = 12;
const sample = await startSample('--sample.interval=4s', `--kafka.watchdog.listeners.orders.keep-alive=${KEEP_ALIVE}s`);
const prometheus = await startPrometheus(sample, '1s');
const { history, seen } = prometheus;

const ALL = { __interval: '2s', __rate_interval: '4s' };
const CHOSEN = { ...ALL, application: 'sample-app', group: 'watchdog-sample', listener: 'orders' };
const panel = (name) => interpolate(queries.find((query) => query.name === name).expr, ALL);
const rule = (name) => rules.find(({ alert }) => alert === `KafkaWatchdog${name}`).expr;
const assertData = async (expr) => assert.ok((await history(expr)).length > 0, `no data: ${expr}`);

test('no alert condition holds while an instance comes and goes', async () => {
  await seen('count(kafka_watchdog_rebalances_total > 0) == 3');
  await sample.control('add');
  await seen('count(kafka_watchdog_rebalances_total > 0) == 4');
  await sample.control('remove');
  await seen('kafka_watchdog_departures_total{cause="graceful"} > 0');
  for (const { alert, expr } of rules.filter(({ alert }) => alert)) assert.deepEqual(await history(expr), [], alert);
});

test('a call past the interval is shown as kept alive, and measured against keep-alive', async () => {
  await sample.control('hang?seconds=10');
  await seen(rule('SlowP99'));
  await assertData(`${panel('Kept alive')} == 1 and ${rule('GapNearLimit').replace('by (application, group)', '')}`);
  await assertData(`${panel('Longest gap')} * ${KEEP_ALIVE} > 8`);
  for (const share of ['Longest gap', 'Worst P99']) assert.deepEqual(await history(`${panel(share)} >= 1`), [], share);
  assert.deepEqual(await history(rule('Eviction')), []);
});

test('a call past keep-alive fires the eviction alert, with its cause', async () => {
  await sample.control('hang?seconds=15');
  const { labels, annotations } = await until('the eviction alert', () => prometheus.firing('KafkaWatchdogEviction'));
  assert.equal(labels.group, CHOSEN.group);
  assert.equal(annotations.runbook_url, 'docs/runbook.md#keep-alive-expired');
  // The history's last step can be up to a second behind the alert.
  await seen(`${panel('Evictions')} == 1`);
});

test('a slow downstream is falling behind', async () => {
  await sample.control('latency?millis=200');
  await seen(rule('FallingBehind'));
  await seen(`${panel('Age of the oldest waiting record')} > 2`);
});

test('the alert ends once the downstream is quick again and the backlog has drained', async () => {
  await sample.control('latency?millis=10');
  await until('the all-clear', async () => (await prometheus.api('query', { query: rule('FallingBehind') })).result.length === 0);
});

test('the group vanishes when the sample stops', async () => {
  await sample.stop();
  await seen(rule('ConsumersVanished'));
});

test('under workers, a long call shows as a gap, and the commit trails the other keys', async () => {
  const withWorkers = await startSampleOn(sample.port, '--sample.interval=4s', '--kafka.watchdog.listeners.orders.workers=2');
  await seen('kafka_watchdog_workers_limit and kafka_watchdog_rebalances_total > 0');
  await withWorkers.control('hang?seconds=10');
  await seen(`${rule('GapNearLimit')} and on (group) kafka_watchdog_workers_busy > 0`);
  await seen(`${panel('Finished ahead of the commit')} > 0`);
  await withWorkers.control('latency?millis=1000');
  await seen(`${panel('Busy workers')} == 1 and ${panel('Waiting records')} > 0`);
  assert.deepEqual(await history(rule('PartitionBlocked')), []);
  await withWorkers.stop();
});

for (const { name, expr } of queries) {
  test(`has data: ${name}`, async () => {
    await assertData(interpolate(expr, ALL));
    await assertData(interpolate(expr, CHOSEN));
  });
}

for (const { name, query } of dashboard.templating.list.filter(({ type }) => type === 'query')) {
  test(`has values: $${name}`, async () => {
    const [, selector, label] = interpolate(query, CHOSEN).match(/^label_values\((.+), (\w+)\)$/);
    assert.deepEqual(await prometheus.api(`label/${label}/values`, { 'match[]': selector }), [CHOSEN[name]]);
  });
}

// This run does not provoke these rules. They run with their thresholds at zero and their windows in seconds, which still
// tries their names, labels and joins.
const RELAXED = ['ConsumerDead', 'ConsumerStalled', 'PartitionBlocked', 'RebalanceStorm', 'LongBacklog', 'Delayed', 'Outage', 'RecordsGivenUp', 'LeftPaused']
  .map((name) => `KafkaWatchdog${name}`);
const relax = (expr) => expr.replace(/> \d+(?=\n {2}unless|$)/g, '>= 0').replace(/\b10m\b/g, '10s');

for (const { alert, record, expr } of rules) {
  const relaxed = RELAXED.includes(alert);
  test(`has data: ${alert ?? record}${relaxed ? ' (relaxed)' : ''}`, async () => {
    await assertData(relaxed ? relax(expr) : expr);
    // One wrong name could hide behind an `or` or an `unless`.
    // The sample has no random ids, and is scraped, so it has no series in milliseconds: fleet.test.js covers both.
    for (const [selector] of expr.replaceAll(/\{listener=~".*?"\}/g, '').matchAll(/\b(group:)?(kafka_watchdog|process)_[\w:]+(\{[^}]*\})?/g)) {
      await assertData(selector.replace('_milliseconds', '_seconds'));
    }
  });
}

test('Prometheus evaluated every rule without an error', async () => {
  const { groups } = await prometheus.api('rules');
  const states = groups.flatMap((group) => group.rules).map(({ health, lastError }) => lastError ?? health);
  assert.deepEqual(states, rules.map(() => 'ok'));
});

test('a query that errs or is empty fails this check', async () => {
  await assert.rejects(assertData('max(kafka_watchdog_poll_gap_ratio'), /parse error/);
  await assert.rejects(assertData('max(kafka_watchdog_no_such_meter)'), /no data/);
  await assert.rejects(assertData('kafka_watchdog_held_records * NaN'), /no data/);
});
