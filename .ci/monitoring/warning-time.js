// Measures how long before an eviction the gap alert fires, at Kafka's default interval. Takes about 6 minutes.
// Arguments go to the sample, for example --kafka.watchdog.warn-at=50%.
import { startPrometheus, startSample, until } from './stack.js';

const INTERVAL = 300;
const sample = await startSample(`--sample.interval=${INTERVAL}s`, ...process.argv.slice(2));
const prometheus = await startPrometheus(sample, '15s');
await prometheus.seen('kafka_watchdog_poll_gap_seconds_count > 0');

await sample.control(`hang?seconds=${INTERVAL + 30}`);
const hung = Date.now();
const secondsUntil = (what, condition) => until(what, condition, INTERVAL + 60).then(() => Math.round((Date.now() - hung) / 1000));

const paged = await secondsUntil('the alert', () => prometheus.firing('KafkaWatchdogGapNearLimit'));
// Asks the sample, since Prometheus would be up to a scrape late.
const evicted = await secondsUntil('the eviction', async () => {
  const meters = await (await fetch(`${sample.url}/actuator/prometheus`)).text();
  return /^kafka_watchdog_departures_total\{.*cause="poll-timeout".*\} 1/m.test(meters);
});
console.log(`The alert fired ${paged} s into the hang and the eviction came at ${evicted} s: ${evicted - paged} s of warning.`);
