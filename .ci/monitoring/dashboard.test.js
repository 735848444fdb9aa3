// The dashboard's shape: Grafana's schema, and what the schema cannot say.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import ts from 'typescript';
import { dashboard, panels, path, queries } from './files.js';

/** Compiles the JSON as a literal, because an imported JSON file loses its enum values and may have extra keys. */
function typeErrors(json) {
  const file = path('.ci/monitoring/literal.ts');
  const source = `import type { Dashboard } from './schema'; export const dashboard: Dashboard = ${JSON.stringify(json)};`;
  const options = { strict: true, types: [], lib: ['lib.es2022.d.ts'], module: ts.ModuleKind.Preserve };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === file ? source : ts.sys.readFile(name));
  return ts
    .getPreEmitDiagnostics(ts.createProgram([file], options, host))
    .map((error) => ts.flattenDiagnosticMessageText(error.messageText, '\n'));
}

test('the dashboard type-checks against @grafana/schema', () => {
  assert.deepEqual(typeErrors(dashboard), []);
});

const first = (json, type) => json.panels.find((panel) => panel.type === type);
const faults = {
  'a missing schemaVersion': [/schemaVersion/, (json) => delete json.schemaVersion],
  'an unknown kind of variable': [/"lookup"/, (json) => (json.templating.list[1].type = 'lookup')],
  'a misspelt panel option': [/colourMode/, (json) => (first(json, 'stat').options.colourMode = 'value')],
  'an unknown draw style': [/"curve"/, (json) => (first(json, 'timeseries').fieldConfig.defaults.custom.drawStyle = 'curve')],
  'a threshold in quotes': [/'string'.*'number'/, (json) => (first(json, 'stat').fieldConfig.defaults.thresholds.steps[1].value = '1')],
};
for (const [fault, [message, introduce]] of Object.entries(faults)) {
  test(`the type check rejects ${fault}`, () => {
    const broken = structuredClone(dashboard);
    introduce(broken);
    assert.match(typeErrors(broken).join('\n'), message);
  });
}

test('each panel has a unit and a description, and uses the chosen data source', () => {
  for (const { title, description, fieldConfig, datasource } of panels) {
    assert.ok(description && fieldConfig.defaults.unit, title);
    assert.equal(datasource.uid, '${datasource}', title);
  }
});

test('panels have their own id and their own place', () => {
  assert.equal(new Set(dashboard.panels.map((panel) => panel.id)).size, dashboard.panels.length);
  for (const [index, { title, gridPos: a }] of dashboard.panels.entries()) {
    assert.ok(a.x + a.w <= 24, `${title} is off the grid`);
    for (const { title: other, gridPos: b } of dashboard.panels.slice(index + 1)) {
      assert.ok(a.x + a.w <= b.x || b.x + b.w <= a.x || a.y + a.h <= b.y || b.y + b.h <= a.y, `${title} overlaps ${other}`);
    }
  }
});

test('every selector obeys the application, group and listener variables', () => {
  for (const { name, expr } of queries) {
    for (const [selector] of expr.matchAll(/kafka_watchdog_\w+(\{[^}]*\})?/g)) {
      assert.match(selector, /application=~"\$application", group=~"\$group", listener=~"\$listener"/, name);
    }
  }
});
