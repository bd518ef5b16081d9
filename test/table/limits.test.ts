import { expect, test } from '@jest/globals';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadProject } from '../../src/project/loadProject.js';
import { parseSource } from '../../src/source/Source.js';
import { scratchFolder } from '../support/cluster.js';
import { FLEET_TEXT, compileFleet } from '../support/fleet.js';

const times = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index));
const parse = (text: string, forKubernetes = false) =>
  parseSource({ path: 'a.yaml', place: 'a.yaml', text }, forKubernetes).map(({ value }) => value);
const withTable = (body: string) =>
  compileFleet(
    `${FLEET_TEXT}---\napiVersion: interlock.dev/v1alpha1\nkind: TransitionTable\nmetadata: { name: big }\nfor: Fleet\n${body}`,
  );

test.each([
  ['brackets without end', '['.repeat(1_000_000), 'more than 100 levels'],
  ['one level too many', `${'['.repeat(101)}1${']'.repeat(101)}`, 'more than 100 levels'],
  ['deep indentation', times(300, (index) => `${' '.repeat(index)}a:`).join('\n'), 'more than 100 levels'],
  [
    'depth by aliases',
    ['a0: &a0 [1]', ...times(100, (index) => `a${index + 1}: &a${index + 1} [*a${index}]`)].join('\n'),
    'more than 100 levels',
  ],
  [
    'aliases that multiply',
    ['a0: &a0 x', ...times(30, (index) => `a${index + 1}: &a${index + 1} [*a${index}, *a${index}, *a${index}]`)].join(
      '\n',
    ),
    'more than 500,000 values',
  ],
  ['too many aliases', `[&a x, ${times(1001, () => '*a')}]`, 'more than 1,000 aliases'],
  ['an alias inside its anchor', 'a: &a [*a]', 'inside its own anchor'],
  ['an alias to another document', 'a: &a 1\n---\nb: *a', 'a.yaml:3:4: No anchor &a'],
  ['brackets that close nothing', ']\n'.repeat(2_000_000), 'a.yaml:1:1: Unexpected flow-seq-end'],
  ['too many documents', '---\n'.repeat(1_000_000), 'more than 1,000 documents'],
  ['a list without end', `[${'1,'.repeat(2_000_000)}`, 'more than 500,000 tokens'],
  ['too many keys', times(2001, (index) => `k${index}: 1`).join('\n'), 'more than 2,000 keys'],
  ['a key that is repeated in quotes', '{ a: 1, "a": 2 }', 'the second "a"'],
  ['a template of another tool', 'name: {{ name }}', 'A key must be plain text'],
  ['an expression that reads as a tag', 'a: !has(b) && c', 'quote an expression'],
])('YAML with %s is refused', (_, text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test('what is just within the limits is read, and a file mode is octal as in Kubernetes', () => {
  expect(parse(`${'['.repeat(100)}1${']'.repeat(100)}`).flat(Infinity)).toEqual([1]);
  expect(parse('{ mode: 0644, text: "0644", power: On }')).toEqual([{ mode: 420, text: '0644', power: 'On' }]);
  expect(parse('{ on: yes, text: "no" }', true)).toEqual([{ on: true, text: 'no' }]);
});

test('a table is refused for too many rows, steps or cases', () => {
  const rows = (list: string[]) =>
    `rows:\n${list.map((when, index) => `  - { name: r${index}, when: { ${when} }, idle: true }\n`).join('')}`;
  expect(() => withTable(`facts: { a: has(self.status) }\n${rows(times(501, () => 'a: true'))}`)).toThrow(
    'more than 500 rows',
  );

  const doubling = times(40, (index) => `  s${index}: [run: s${index + 1}, run: s${index + 1}]\n`).join('');
  const running = 'rows: [{ name: a, when: { a: true }, do: [run: s0] }, { name: b, when: { a: false }, idle: true }]';
  expect(() =>
    withTable(`facts: { a: has(self.status) }\nsequences:\n${doubling}  s40: [delete: self]\n${running}`),
  ).toThrow('more than 10,000 steps');

  // Ten pigeons in nine holes: the rows cover every case, and no search shows so quickly.
  const [pigeons, holes] = [times(10, String), times(9, String)];
  const facts = pigeons.flatMap((pigeon) => holes.map((hole) => `  p${pigeon}h${hole}: has(self.status)\n`));
  const homeless = pigeons.map((pigeon) => holes.map((hole) => `p${pigeon}h${hole}: false`).join(', '));
  const shared = holes.flatMap((hole) =>
    pigeons.flatMap((one) =>
      pigeons.filter((other) => other < one).map((other) => `p${one}h${hole}: true, p${other}h${hole}: true`),
    ),
  );
  expect(() => withTable(`facts:\n${facts.join('')}${rows([...homeless, ...shared])}`)).toThrow(
    'which is the limit. Group them',
  );
});

test('a .yml file counts, and one over 4 MiB is refused', () => {
  const scratch = scratchFolder();
  try {
    const file = join(scratch.path, 'schema/fleet/fleet.yml');
    mkdirSync(join(file, '..'), { recursive: true });
    writeFileSync(file, FLEET_TEXT);
    expect([...loadProject(scratch.path).controllers.keys()]).toEqual(['fleet']);
    writeFileSync(file, FLEET_TEXT.padEnd(4 * 2 ** 20 + 1, '\n'));
    expect(() => loadProject(scratch.path)).toThrow('schema/fleet/fleet.yml:1:1: This is larger than 4 MiB');
  } finally {
    scratch.remove();
  }
});
