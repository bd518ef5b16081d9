import { expect, test } from '@jest/globals';
import { PACKAGE_ROOT, builtInKinds, loadProject, loadToRun } from '../../src/project/loadProject.js';
import { accessOf } from '../../src/table/analysis/access.js';
import { compileProject } from '../../src/table/compile/compileProject.js';
import { programsOf } from '../../src/table/model.js';

const whole = loadProject(PACKAGE_ROOT);
const namesIn = (controller) => programsOf(controller).map(({ name }) => name);

test.each([...whole.controllers.keys()])('%s is the same when it is compiled to run alone', (name) => {
  const { controllers } = loadToRun(PACKAGE_ROOT, [name]);
  expect([...controllers.values()].flatMap(namesIn)).toEqual(namesIn(whole.controllers.get(name)));
  expect(accessOf([controllers.get(name)])).toEqual(accessOf([whole.controllers.get(name)]));
  expect(controllers.get(name).verification).toBeUndefined();
  const flagsOf = (all) => [...all.values()].map(({ settings, gates }) => [settings, [...gates.keys()]]);
  expect(flagsOf(controllers)).toEqual(flagsOf(whole.controllers));
});

const HEAD = 'apiVersion: interlock.dev/v1alpha1\n';

function tableWith({ read = '', reads = '', fact = 'other != null', action = 'idle: true' }) {
  const text = `${HEAD}kind: Controller
metadata: { name: c }
---
${HEAD}kind: TransitionTable
metadata: { name: t }
for: ConfigMap
reads:
  other: { kind: ConfigMap, namespace: default, name: other${read} }
  ${reads}
facts:
  exists: other != null
  second: ${fact}
rows:
  - { name: both, when: { exists: true, second: true }, ${action} }
  - { name: one, when: { exists: true }, idle: true }
  - { name: none, when: { exists: false }, idle: true }
`;
  return compileProject([{ path: 'c.yaml', place: 'c/c.yaml', text }], builtInKinds).controllers.get('c').tables[0];
}

test.each([
  ['only tests for it', true, { fact: 'other == null' }],
  ['only tests for it, the other way round', true, { fact: '(null != other)' }],
  ['looks at a field', false, { fact: 'other != null && has(other.data)' }],
  ['filters it', false, { read: ', where: has(it.data)' }],
  ['derives a value from it', false, { reads: 'data: other.?data.orValue(null)', fact: 'data != null' }],
  [
    'names another read by it',
    false,
    { reads: 'next: { kind: ConfigMap, namespace: default, name: "${other.?data.next}" }', fact: 'next != null' },
  ],
  ['writes to it', false, { action: 'do: [{ addFinalizer: example.com/f, object: other }]' }],
  [
    'applies it',
    false,
    { action: 'do: [{ apply: { kind: ConfigMap, metadata: { namespace: default, name: other } } }]' },
  ],
  ['deletes it', false, { action: 'do: [delete: other]' }],
])('a table that reads an object and %s sleeps through its changes: %s', (_, sleeps, parts) => {
  expect(tableWith(parts).reads.get('other').presenceOnly).toBe(sleeps);
});
