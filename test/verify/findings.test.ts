import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import { compileProject } from '../../src/table/compile/compileProject.js';
import { bottomComponents } from '../../src/verify/search/bottomComponents.js';
import { formatFinding } from '../../src/verify/report/report.js';
import { verify } from '../../src/verify/verify.js';

const LAMP = readFileSync(new URL('../fixtures/lamp/schema/lamp/lamp.yaml', import.meta.url), 'utf8');
const wire = { read: (_, outside) => outside.lit, set: ({ lit }, outside) => void (outside.lit = lit) };

function verifyLamp(edits: Record<string, string>, model = wire) {
  const text = Object.entries(edits).reduce(
    (edited, [from, to]) => (expect(edited).toContain(from), edited.replace(from, () => to)),
    LAMP,
  );
  const project = compileProject([{ path: 'lamp.yaml', place: 'lamp/lamp.yaml', text }]);
  const {
    scenarios,
    unreached = [],
    passed,
  } = verify(project, project.controllers.get('lamp'), { effects: { wire: model } }, { maxStates: 20_000 });
  const findings = [...scenarios[0].findings, ...unreached];
  expect(passed).toBe(findings.length === 0);
  return findings.map((finding) => ({ kind: finding.kind, text: formatFinding(finding) }));
}

const only = (kind: string, text: RegExp) => [{ kind, text: expect.stringMatching(text) }];

test('a sound table passes, and reaches the row behind its deadline', () => {
  expect(verifyLamp({})).toEqual([]);
});

test('a broken invariant comes with the shortest story, each step with its row and line', () => {
  const lineOf = (text: string) => `lamp.yaml:${LAMP.slice(0, LAMP.indexOf(text)).split('\n').length}`;
  expect(verifyLamp({ 'invariants: {}': 'invariants: { stays-dark: "!outside.lit" }' })[0].text.split('\n')).toEqual([
    `${lineOf('invariants')}: The invariant stays-dark is broken.`,
    '   1. A user switches it on.',
    `        move switch-on, ${lineOf('switch-on:')}`,
    '   2. The controller asks wire.read, which says false.',
    `        lamp, fact lit, ${lineOf('lit: { probe')}`,
    '   3. For Lamp desk the controller sees wanted: true, lit: false, and picks the row light.',
    `        lamp, row light, ${lineOf('name: light')}`,
    '   4. The controller calls wire.set, after which lit = true.',
    `        lamp, row light, ${lineOf('name: light')}`,
  ]);
});

test('a stale cache is tried, and a live read is never stale', () => {
  const edits = {
    'invariants: {}': 'invariants: { dark-without-mains: "!outside.lit" }',
    'says: A user switches it on,': 'says: A user switches it on, when: "!mains.spec.lit",',
    '[cut-mains, switch-on, set-timer]': '[cut-mains, switch-on]',
  };
  const broken = (more = {}) => verifyLamp({ ...edits, ...more }).filter(({ kind }) => kind === 'invariant');
  expect(broken()).toEqual(only('invariant', /The cache still shows Lamp mains as it was one change ago/));
  expect(broken({ 'name: mains }\nfacts': 'name: mains, live: true }\nfacts' })).toEqual([]);
});

test('a call that lands after a crash is found once nothing waits for it or looks again', () => {
  expect(verifyLamp({ 'recheck: 1m, ': '' })).toEqual([]);
  const hasty = { 'recheck: 1m, ': '', 'for: Lamp': 'for: Lamp\nunsettled: "false"' };
  expect(verifyLamp(hasty)).toEqual(
    only('never-settles', /sends wire.set, crashes.*The earlier call of wire.set lands/s),
  );
});

test('a row that rests on a probe and has no recheck is never woken', () => {
  const cat = { '[cut-mains,': '[knock, cut-mains,' };
  expect(verifyLamp({ ...cat, 'recheck: 1m, ': '' })).toEqual(
    only('never-settles', /The cat switches it off.*Nothing wakes lamp again/s),
  );
});

test.each([
  [
    'two values in turn',
    '{ note: \'${self.?status.note.orValue("") == "a" ? "b" : "a"}\' }',
    /repeats for ever:.*note = [ab].*note = [ab]/s,
  ],
  ['the time', '{ note: "${now}" }', /the time alone causes a write/],
])('a row that writes %s is a write loop', (_, status, story) => {
  expect(verifyLamp({ '{ note: ok }': status })).toEqual(only('write-loop', story));
});

test('a write that the server undoes, or a call that is repeated for ever, is a write loop', () => {
  const undone = {
    'offAt: { type: string }': 'offAt: { type: string }, watts: { type: integer, default: 60 }',
    'status: { note: ok }': 'patch: { spec: { watts: null } }',
  };
  expect(verifyLamp(undone)).toEqual(only('write-loop', /spec.watts = null/));
  expect(
    verifyLamp({ 'status: { note: ok }': '{ call: wire.set, with: { lit: "${self.spec.lit && mains.spec.lit}" } }' }),
  ).toEqual(only('write-loop', /calls wire.set/));
});

test('a deadline comes with no fault to help, and is waited for before "settled" is judged', () => {
  expect(
    verifyLamp({ 'faults: 1': 'faults: 0', 'settled:': 'settled:\n  timer-ends: "!has(lamp.spec.offAt)"' }),
  ).toEqual([]);
});

test.each([
  ['at once', ''],
  ['after a probe', '\n  - { name: shining, when: { isMains: false, isNew: true, lit: true }, idle: true }'],
])('a deadline that a pass finds %s can come before the first pass', (_, earlierRow) => {
  const edits = {
    'facts:': 'facts:\n  isNew: "!has(self.status)"',
    'rows:': `rows:${earlierRow}
  - { name: missed, when: { isMains: false, isNew: true, late: true }, impossible: it is greeted first }
  - { name: greet, when: { isMains: false, isNew: true }, do: [status: { note: hello }] }`,
    'spec: { lit: false } }\n      -': 'spec: { lit: false, offAt: "2030-01-02T00:00:00Z" } }\n      -',
    'faults: 1, edits: 2': 'faults: 0, edits: 0',
  };
  expect(verifyLamp(edits).map(({ kind }) => kind)).toContain('impossible');
});

test('the world can change between a reply and the next read', () => {
  const edits = {
    'rows:':
      'rows:\n  - { name: first, when: { isMains: false, lit: true }, idle: true }\n  - { name: dark, when: { isMains: false, off: true }, impossible: it was not lit }',
    'facts:': 'facts:\n  off: "!mains.spec.lit"',
    'says: The mains go off,': 'says: The mains go off, change: { lit: true },',
    '  - { name: darken, when: { wanted: false, lit: true }, do: [{ call: wire.set, with: { lit: false } }] }\n': '',
  };
  expect(verifyLamp(edits).map(({ kind }) => kind)).toContain('impossible');
});

test('a write that breaks a rule about writes, a property that throws, and a move that never happens are findings', () => {
  const writes = 'writes: { keeps-timer: { for: Lamp, holds: has(object.spec.offAt) == has(oldObject.spec.offAt) } }';
  expect(verifyLamp({ 'invariants: {}': writes })).toEqual(
    only('invariant', /A write breaks keeps-timer.*spec.offAt = null/s),
  );
  expect(verifyLamp({ 'invariants: {}': 'invariants: { odd: lamp.spec.offAt != "" }' })).toEqual(
    only('error', /odd cannot be evaluated.*No such key: offAt/),
  );
  expect(verifyLamp({ '[cut-mains,': '[knock, cut-mains,', 'change: { lit: false }': 'when: "false"' })).toEqual(
    only('unreached', /The move knock never happens/),
  );
});

test('a table that does more than compare generations sees their true values', () => {
  expect(
    verifyLamp({ 'invariants: {}': 'invariants: { edited: "!lamp.spec.lit || lamp.metadata.generation > 1" }' }),
  ).toEqual([]);
});

test('a search that does not end is no pass', () => {
  expect(verifyLamp({ '{ note: ok }': '{ count: "${self.?status.count.orValue(0) + 1}" }' })).toEqual(
    only('cut-off', /no pass/),
  );
});

test('an impossible row that is reached, and an expression that fails, are findings', () => {
  expect(
    verifyLamp({ 'do: [patch: { spec: { lit: false, offAt: null } }]': 'impossible: nobody sets timers' }),
  ).toContainEqual(only('impossible', /"time-out": nobody sets timers.*sets a timer.*Time passes/s)[0]);
  expect(verifyLamp({ '{ note: ok }': '{ note: "${self.spec.offAt}" }' })).toEqual(only('error', /No such key: offAt/));
});

test('a row that no scenario reaches is a finding', () => {
  expect(verifyLamp({ ', set-timer]': ']' })).toEqual(only('unreached', /the row time-out of lamp/));
});

test('a model that is missing, or that changes what it should only read, is an error', () => {
  expect(() => verifyLamp({}, { read: wire.read })).toThrow('no model of wire.set');
  expect(() => verifyLamp({}, { ...wire, read: (_, outside) => (outside.lit = true) })).toThrow(
    'wire.read is readOnly',
  );
});

test('the bottom components are the nodes that can get back from wherever they can get to', () => {
  const anyGraph = fc
    .integer({ min: 1, max: 9 })
    .chain((size) => fc.array(fc.array(fc.nat(size - 1), { maxLength: 2 }), { minLength: size, maxLength: size }));
  fc.assert(
    fc.property(anyGraph, (graph) => {
      const reach = graph.map((_, start) => {
        const seen = new Set([start]);
        for (const node of seen) for (const to of graph[node]) seen.add(to);
        return [...seen].sort();
      });
      const expected = reach.filter(
        (nodes, start) => nodes[0] === start && nodes.every((node) => reach[node].includes(start)),
      );
      expect(bottomComponents(graph)).toEqual(expected);
    }),
    { seed: 1, numRuns: 300 },
  );
});
