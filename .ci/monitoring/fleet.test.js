// The rules and the dashboard's queries on a simulated fleet of 16 instances.
import { test } from 'node:test';
import { interpolate, panels, queries, rulesFile } from './files.js';
import { consumer, expect, times } from './fleet.js';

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
  const series = fleet((index) => times(10, (listener) => consumer(tags(index, listener), 5, () => ({ backlog_records: 1 }))).flat());
  const graphs = panels.filter((panel) => panel.type !== 'table');
  expect([], series, graphs.map(({ title }) => ({ minute: 5, expr: `count(${query(title)}) <= bool 10`, value: 1 })));
});

test('the dashboard measures a call that is kept alive against keep-alive', () => {
  const call = { poll_gap_limit_seconds: 1800, poll_gap_ratio: 0.25, kept_alive: 1, 'poll_gap_ms,quantile="0.99"': 900_000 };
  const shown = { 'Time left': 1350, 'Longest gap': 0.25, 'Worst P99': 0.5, 'Kept alive': 1 };
  const expectations = Object.entries(shown).map(([name, value]) => ({ minute: 1, expr: query(name), value }));
  expect([], consumer(orders('pod'), 1, () => call), expectations);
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
