// Every alert has a severity, and each link that it can carry leads to a section of the runbook.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { read, rules } from './files.js';

const LABEL_VALUES = {
  cause: ['poll-timeout', 'session-timeout', 'fenced', 'refused', 'keep-alive-expired', 'unknown'],
  problem: ['stalled', 'unreachable'],
};

for (const { alert, labels, annotations } of rules.filter((rule) => rule.alert)) {
  test(`${alert} has a severity and a runbook`, () => {
    assert.match(labels.severity, /^(warning|critical)$/);
    const [page, template] = annotations.runbook_url.split('#');
    const sections = [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-'));
    const anchors = LABEL_VALUES[template.match(/\$labels\.(\w+)/)?.[1]] ?? template.split(/\{\{.*?\}\}/).filter(Boolean);
    for (const anchor of anchors) assert.ok(sections.includes(anchor), `${page} has no section ${anchor}`);
  });
}

test('each section on a fault ends with its cure', () => {
  const sections = read('docs/runbook.md').split(/^(?=##+ )/m).filter((section) => section.startsWith('### '));
  const without = sections.filter((section) => !section.trimEnd().endsWith('```')).map((section) => section.split('\n')[0]);
  assert.deepEqual(without, ['### Graceful']);
});
