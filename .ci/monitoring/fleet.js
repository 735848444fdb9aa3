// Simulated consumers for `promtool test rules`, for scenarios that are too big to write out.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { scratch } from './files.js';

const file = join(scratch(), 'test.yml');

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const each = (meter, tag, values) => Object.fromEntries(values.map((value) => [`${meter},${tag}="${value}"`, 0]));

/** A healthy consumer at the default interval. A key is a meter's name, then its own tag if it has one. */
const HEALTHY = {
  'poll_gap_ms,quantile="0.99"': 1200,
  poll_gap_ratio: 0.003,
  poll_gap_limit_seconds: 300,
  warn_at_ratio: 0.6,
  uncut_gap_ratio: 0.01,
  record_cost_seconds: 0.002,
  backlog_records: 0,
  backlog_drain_time_seconds: 0,
  backlog_oldest_age_seconds: 0,
  held_records: 0,
  kept_alive: 0,
  workers_limit: 8,
  workers_busy: 1,
  workers_waiting_records: 0,
  workers_commit_trail_records: 0,
  workers_blocked_partitions: 0,
  finished_records_total: 0,
  given_up_records_total: 0,
  retries_total: 0,
  cuts_total: 0,
  rebalances_total: 1,
  rebalance_duration_seconds_max: 0.4,
  commit_duration_seconds_max: 0.01,
  ...each('problem', 'problem', ['falling-behind', 'stalled', 'unreachable', 'dead', 'outage', 'delayed', 'paused']),
  ...each('departures_total', 'cause', ['graceful', 'poll-timeout']),
  ...each('commit_failures_total', 'kind', ['retriable', 'generation-lost']),
  ...each('partition_changes_total', 'change', ['assigned', 'lost']),
};

/** One consumer's series. `at(minute)` gives the meters that differ from healthy, or null while it is not running. */
export function consumer(tags, minutes, at) {
  const labels = Object.entries(tags).map(([tag, value]) => `${tag}="${value}"`);
  const scrapes = times(minutes + 1, at);
  return Object.entries(HEALTHY).map(([key, healthy]) => {
    const [meter, ...own] = key.split(',');
    const values = scrapes.map((scrape, minute) => (scrape ? (scrape[key] ?? healthy) : scrapes[minute - 1] ? 'stale' : '_'));
    return { series: `kafka_watchdog_${meter}{${[...labels, ...own]}}`, values: values.join(' ') };
  });
}

/** The same series as the OTLP registry exports them: times in milliseconds, and no maximum for a timer. */
export const overOtlp = (all) =>
  all
    .filter(({ series }) => !series.includes('_seconds_max{'))
    .map(({ series, values }) =>
      series.includes('_seconds{')
        ? { series: series.replace('_seconds{', '_milliseconds{'), values: values.replace(/[\d.]+/g, (value) => value * 1000) }
        : { series, values });

/** Runs promtool on the series and throws its report unless each {minute, expr, value} holds. No value means no result. */
export function expect(ruleFiles, series, expectations) {
  const checks = expectations.map(({ minute, expr, value }) => ({
    eval_time: `${minute}m`,
    expr,
    exp_samples: value === undefined ? [] : [{ labels: '{}', value }],
  }));
  const tests = [{ interval: '1m', input_series: series, promql_expr_test: checks }];
  writeFileSync(file, stringify({ rule_files: ruleFiles, evaluation_interval: '1m', tests }));
  const { error, status, stderr } = spawnSync('promtool', ['test', 'rules', file], { encoding: 'utf8' });
  if (status !== 0) throw error ?? new Error(stderr);
}
