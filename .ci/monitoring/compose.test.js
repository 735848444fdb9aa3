// The Compose file as `docker-compose config` resolves it. Nothing is started.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { parse } from 'yaml';
import { path, read } from './files.js';

const config = ['--file', path('docs/monitoring/compose.yml'), 'config', '--format', 'json'];
const { services } = JSON.parse(execFileSync('docker-compose', config, { encoding: 'utf8' }));
const provisioned = (file) => parse(read(`docs/monitoring/provisioning/${file}`));
const address = (name) => `${name}:${services[name].ports[0].target}`;
const mounted = (name) => services[name].volumes.map((volume) => volume.target);

test('ports are published on loopback only', () => {
  const hosts = Object.values(services).flatMap(({ ports = [] }) => ports.map((port) => port.host_ip));
  assert.deepEqual(new Set(hosts), new Set(['127.0.0.1']));
});

test('every mounted file exists and is read-only', () => {
  for (const { source, read_only } of Object.values(services).flatMap(({ volumes = [] }) => volumes)) {
    assert.ok(existsSync(source), `${source} is missing`);
    assert.ok(read_only, `${source} is writable`);
  }
});

test('the services find each other and their files', () => {
  const { scrape_configs, rule_files } = provisioned('prometheus.yml');
  assert.equal(`PLAINTEXT://${services.sample.environment.SPRING_KAFKA_BOOTSTRAP_SERVERS}`, services.kafka.environment.KAFKA_ADVERTISED_LISTENERS);
  assert.deepEqual(scrape_configs[0].static_configs[0].targets, [address('sample')]);
  assert.ok(mounted('prometheus').includes(rule_files[0]));
  assert.equal(provisioned('datasource.yml').datasources[0].url, `http://${address('prometheus')}`);
  assert.ok(mounted('grafana').includes(`${provisioned('dashboards.yml').providers[0].options.path}/kafka-watchdog.json`));
});
