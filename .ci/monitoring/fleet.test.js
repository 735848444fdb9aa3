// The rules and the dashboard's queries on a simulated fleet of 16 instances.
import { test } from 'node:test';
import { interpolate, panels, queries, rulesFile } from './files.js';
import { consumer, expect, overOtlp, times } from './fleet.js';

const INSTANCES = 16;
const orders = (instance) => ({ application: 'shop', group: 'orders', listener: 'orders', instance });
const fleet = (make) => times(INSTANCES, make).flat();
const quietUntil = (minute) => ({ minute, expr: `count_over_time(ALERTS{alertstate="firing"}[${minute}m])` });

const deploys = {
  'under new names': (old) => `${old}-new`,
  'under the same names': (old) => old,
};
for (const [naming, rename] of Object.entries(deploys)) {
  for (const pace of [1, 3]) {
    test(`no alert in a rolling deploy ${naming}, ${pace} min an instance`, () => {
      const end = 140;
      const stops = times(INSTANCES, (index) => 65 + index * pace);
      // A stop and a start each cost a cooperative group two rebalances.
      const changes = stops.flatMap((stop) => [stop, stop + 1]);
      const rebalances = (from, to) => 2 * changes.filter((minute) => minute >= from && minute <= to).length;
      const series = fleet((index) => {
        const [old, stop] = [`pod-${index}`, stops[index]];
        const leaving = (minute) => ({ rebalances_total: 1 + rebalances(0, minute), 'departures_total,cause="graceful"': +(minute === stop - 1) });
        const at = (name) => (minute) => {
          if (name === old && minute < stop) return leaving(minute);
          return name === rename(old) && minute > stop ? { rebalances_total: rebalances(stop + 1, minute) } : null;
        };
        return [...new Set([old, rename(old)])].flatMap((name) => consumer(orders(name), end, at(name)));
      });
      const asBusyAsAStorm = { minute: 80, expr: 'count(group:kafka_watchdog_rebalances:increase10m > 10)', value: 1 };
      expect([rulesFile], series, [asBusyAsAStorm, quietUntil(end)]);
    });
  }
}

const uuid = (index) => `${String(index).padStart(8, '0')}-1c2d-4e5f-8a9b-0123456789ab`;
const randomIds = {
  'an anonymous binding': (index) => ({ group: `anonymous.${uuid(index)}`, listener: 'prices' }),
  'a group named after its host': (index) => ({ group: `cache-${index}`, listener: 'prices' }),
  'a listener whose id is a UUID': (index) => ({ group: uuid(index), listener: uuid(index) }),
};
const vanished = 'count(ALERTS{alertname="KafkaWatchdogConsumersVanished", alertstate="firing"})';
const running = (tags, from, to) => consumer({ application: 'shop', ...tags }, 30, (minute) => (minute >= from && minute < to ? {} : null));
for (const [kind, ids] of Object.entries(randomIds)) {
  const pod = (index, from, to) => running({ ...ids(index), instance: `pod-${index}` }, from, to);
  test(`no alert in a deploy that also scales down ${kind}`, () => {
    expect([rulesFile], [pod(0, 0, 10), pod(1, 0, 12), pod(2, 11, 31)].flat(), [quietUntil(30)]);
  });
  test(`an alert when the last instance goes of ${kind}`, () => {
    expect([rulesFile], pod(0, 0, 10), [{ minute: 20, expr: vanished, value: 1 }]);
  });
}

test('an alert for a shared group that vanishes while another group has a listener of the same id', () => {
  const inGroup = (group, to) => times(2, (index) => running({ group, listener: 'prices', instance: `pod-${index}` }, 0, to)).flat();
  expect([rulesFile], [...inGroup('billing', 10), ...inGroup('audit', 31)], [{ minute: 20, expr: vanished, value: 1 }]);
});

const slow = { uncut_gap_ratio: 1.5, record_cost_seconds: 0.225, held_records: 1500 };

test('no alert while a backlog drains, though the uncut gap is past the interval', () => {
  const draining = (minute) => (minute < 40 ? { ...slow, backlog_records: 4000 + (40 - minute) * 260, cuts_total: minute * 60 } : {});
  expect([rulesFile], fleet((index) => consumer(orders(`pod-${index}`), 60, draining)), [quietUntil(60)]);
});

test('one slow downstream is one page, not sixteen', () => {
  const behind = (minute) => ({ ...slow, backlog_records: minute * 9000, 'problem,problem="falling-behind"': +(minute >= 10) });
  const series = fleet((index) => consumer(orders(`pod-${index}`), 15, behind));
  expect([rulesFile], series, [{ minute: 15, expr: 'count(ALERTS)', value: 1 }]);
});

// A second short of the step, because a range includes its start in Prometheus 2 but not in 3.
const everyMinute = (expr) => interpolate(expr, { __interval: '59s', __rate_interval: '4m' });
const query = (name) => everyMinute(queries.find((candidate) => candidate.name === name).expr);

test('no graph has more than 10 lines for 16 instances of 10 listeners', () => {
  const tags = (index, listener) => ({ group: `group-${listener}`, listener: `listener-${listener}`, instance: `pod-${index}` });
  const series = fleet((index) => times(10, (listener) => consumer(tags(index, listener), 5, () => ({ backlog_records: 1, backlog_drain_time_seconds: 1 }))).flat());
  const graphs = panels.filter((panel) => panel.type !== 'table');
  expect([], series, graphs.map(({ title }) => ({ minute: 5, expr: `count(${query(title)}) <= bool 10`, value: 1 })));
});

test('the dashboard measures a call that is kept alive against keep-alive', () => {
  const call = { poll_gap_limit_seconds: 1800, poll_gap_ratio: 0.25, kept_alive: 1, 'poll_gap_ms,quantile="0.99"': 900_000 };
  const shown = { 'Time left': 1350, 'Longest gap': 0.25, 'Worst P99': 0.5, 'Kept alive': 1 };
  const expectations = Object.entries(shown).map(([name, value]) => ({ minute: 1, expr: query(name), value }));
  expect([], consumer(orders('pod'), 1, () => call), expectations);
});

test('times that arrive over OTLP, in milliseconds, give the same panels and the same alert', () => {
  const meters = { poll_gap_ratio: 0.25, 'poll_gap_ms,quantile="0.99"': 225_000, backlog_drain_time_seconds: 90, backlog_oldest_age_seconds: 40 };
  const shown = { 'Time left': 225, 'Worst P99': 0.75, 'Time to drain': 90, 'Age of the oldest waiting record': 40, 'Cost of a record': 0.002 };
  const expectations = [
    ...Object.entries(shown).map(([name, value]) => ({ minute: 2, expr: `sum(${query(name)})`, value })),
    { minute: 2, expr: 'count(ALERTS{alertname="KafkaWatchdogSlowP99"})', value: 1 },
  ];
  const series = consumer(orders('pod'), 2, () => meters);
  expect([rulesFile], series, expectations);
  expect([rulesFile], overOtlp(series), expectations);
});

test('under OTLP, the duration of commits and rebalances is their mean', () => {
  const timer = (name) => [
    { series: `kafka_watchdog_${name}_duration_milliseconds_sum{group="orders"}`, values: '0+30000x5' },
    { series: `kafka_watchdog_${name}_duration_milliseconds_count{group="orders"}`, values: '0+60x5' },
  ];
  const expectations = ['Commit duration', 'Rebalance duration'].map((name) => ({ minute: 5, expr: `sum(${query(name)})`, value: 0.5 }));
  expect([], [...timer('commit'), ...timer('rebalance')], expectations);
});

test('the dashboard counts each eviction once, across a first scrape, a failed scrape and a restart', () => {
  const counter = [null, 1, 1, null, 1, 3, 3, 1, 1];
  const counted = [undefined, 1, 0, undefined, 0, 2, 0, 1, 0];
  const at = (minute) => counter[minute] && { 'departures_total,cause="poll-timeout"': counter[minute] };
  const expectations = counted.flatMap((value, minute) => [
    { minute, expr: query('Evictions'), value },
    { minute, expr: `sum(${query('Evictions annotation')})`, value: value || undefined },
  ]);
  expect([], consumer(orders('pod'), counter.length - 1, at), expectations);
});
