// The packaged sample, and a real Prometheus that scrapes it. Both listen on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { path, rulesFile, scratch } from './files.js';

/** Waits for the condition to give something truthy, and returns that. */
export async function until(what, condition, seconds = 90) {
  const deadline = Date.now() + seconds * 1000;
  while (Date.now() < deadline) {
    const result = await condition();
    if (result) return result;
    await sleep(250);
  }
  throw new Error(`Waited ${seconds} s for ${what}`);
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function serve(command, args, readyUrl) {
  const log = join(scratch(), 'log');
  const output = openSync(log, 'w');
  const child = spawn(command, args, { stdio: ['ignore', output, output] });
  // Ahead of the listeners that remove the child's directories.
  process.prependListener('exit', () => child.kill('SIGKILL'));
  child.unref();
  const running = () => child.exitCode === null && child.signalCode === null;
  await until(`${command} to start`, () => {
    if (!running()) throw new Error(`${command} ended:\n${readFileSync(log, 'utf8').slice(-4000)}`);
    return fetch(readyUrl).then((response) => response.ok, () => false);
  }, 180);
  return async () => {
    child.kill();
    await until(`${command} to stop`, () => !running());
  };
}

export const startSample = async (...options) => startSampleOn(await freePort(), ...options);

export async function startSampleOn(port, ...options) {
  const jar = path('sample-app/target/sample-app.jar');
  if (!existsSync(jar)) throw new Error(`${jar} is missing: run mvn package first`);
  const url = `http://127.0.0.1:${port}`;
  const jvm = ['-XX:TieredStopAtLevel=1', `-Djava.io.tmpdir=${scratch()}`];
  const stop = await serve('java', [...jvm, '-jar', jar, '--spring.profiles.active=live', `--server.port=${port}`, ...options], `${url}/state`);
  async function control(action) {
    const response = await fetch(`${url}/controls/${action}`, { method: 'POST', headers: { 'X-Requested-With': 'check' } });
    if (!response.ok) throw new Error(`${action}: ${response.status} ${await response.text()}`);
  }
  return { port, url, control, stop };
}

export async function startPrometheus(sample, scrapeInterval) {
  const directory = scratch();
  const config = join(directory, 'prometheus.yml');
  const job = { job_name: 'sample', metrics_path: '/actuator/prometheus', static_configs: [{ targets: [`127.0.0.1:${sample.port}`] }] };
  writeFileSync(config, stringify({ global: { scrape_interval: scrapeInterval }, rule_files: [rulesFile], scrape_configs: [job] }));
  const address = `127.0.0.1:${await freePort()}`;
  const args = [`--config.file=${config}`, `--storage.tsdb.path=${directory}/data`, `--web.listen-address=${address}`];
  const stop = await serve('prometheus', args, `http://${address}/-/ready`);
  const start = Date.now() / 1000;

  async function api(resource, parameters = {}) {
    const body = await (await fetch(`http://${address}/api/v1/${resource}?${new URLSearchParams(parameters)}`)).json();
    if (body.status !== 'success') throw new Error(`${body.error}: ${JSON.stringify(parameters)}`);
    return body.data;
  }
  /** The expression's numbers at every second since the start. NaN draws nothing, so it does not count. */
  async function history(query) {
    const { result } = await api('query_range', { query, start, end: Date.now() / 1000, step: 1 });
    return result.flatMap(({ values }) => values.map(([, value]) => Number(value))).filter(Number.isFinite);
  }
  const firing = async (name) => (await api('alerts')).alerts.find((alert) => alert.labels.alertname === name && alert.state === 'firing');
  const seen = (query) => until(query, async () => (await history(query)).length > 0);
  return { api, history, firing, seen, stop };
}
