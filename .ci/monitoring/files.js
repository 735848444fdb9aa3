// The files under test, and the queries in them.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

export const path = (relative) => fileURLToPath(new URL(`../../${relative}`, import.meta.url));
export const read = (relative) => readFileSync(path(relative), 'utf8');

export const rulesFile = path('docs/monitoring/rules.yml');
export const rules = parse(read('docs/monitoring/rules.yml')).groups.flatMap((group) => group.rules);

export const dashboard = JSON.parse(read('docs/monitoring/dashboard.json'));
export const panels = dashboard.panels.filter((panel) => panel.type !== 'row');

/** Every panel's and annotation's query, as {name, expr}. */
export const queries = [
  ...panels.flatMap(({ title, targets }) =>
    targets.map(({ refId, expr }) => ({ name: targets.length > 1 ? `${title} ${refId}` : title, expr }))),
  ...dashboard.annotations.list.map(({ name, target }) => ({ name: `${name} annotation`, expr: target.expr })),
];

/** Fills in variables as Grafana would. One that is not given is "All". */
export function interpolate(expr, values) {
  return expr.replace(/\$(\w+)/g, (_, name) => {
    const value = values[name] ?? dashboard.templating.list.find((variable) => variable.name === name)?.allValue;
    if (value === undefined) throw new Error(`$${name} is not a variable of the dashboard: ${expr}`);
    return value;
  });
}

/** A directory that is removed when the process ends. */
export function scratch() {
  const directory = mkdtempSync(join(tmpdir(), 'kafka-watchdog-'));
  process.on('exit', () => rmSync(directory, { recursive: true, force: true }));
  return directory;
}
