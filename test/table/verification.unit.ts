import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { generate } from '../../src/codegen/generate.js';
import { compileProject } from '../../src/table/compile/compileProject.js';
import { verify } from '../../src/verify/verify.js';

const LAMP = readFileSync(new URL('../fixtures/lamp/schema/lamp/lamp.yaml', import.meta.url), 'utf8');
const compile = (text: string) => compileProject([{ path: 'lamp.yaml', place: 'lamp/lamp.yaml', text }]);
const verificationOf = (text: string) => compile(text).controllers.get('lamp').verification;
const withKeys = (keys: string) => LAMP.replace(/^(atRest|settled):/m, keys);

test.each([
  ['atRest', 'moveGroups'],
  ['settled', 'casts'],
])('%s and %s are understood', (rest, groups) => {
  const text = withKeys(`${groups}: { user: [switch-on, set-timer] }\n${rest}:`);
  const { atRest, scenarios } = verificationOf(text.replace('[cut-mains, switch-on, set-timer]', '[user]'));
  expect(atRest.map(({ name }) => name)).toEqual(['follows-spec']);
  expect(scenarios[0].moves.map(({ name }) => name)).toEqual(['switch-on', 'set-timer']);
});

test('a key together with its earlier name is refused, so that no clause is ignored', () => {
  expect(() => verificationOf(withKeys('settled: { a: "true" }\natRest:'))).toThrow(/earlier name of "atRest"/);
});

/** Instances of classes, such as the parsers' own, are left alone. */
function freeze(value, seen = new Set()): void {
  if (typeof value !== 'object' || value === null || seen.has(value)) return;
  seen.add(value);
  if (value.constructor === Map) Object.assign(value, { set: undefined, delete: undefined, clear: undefined });
  else if (value.constructor !== Object && !Array.isArray(value)) return;
  Object.freeze(value);
  for (const child of value instanceof Map ? value.values() : Object.values(value)) freeze(child, seen);
}

test('neither the checker nor the generators change a compiled controller', async () => {
  const project = compile(LAMP);
  const lamp = project.controllers.get('lamp');
  freeze(lamp);
  expect(Object.isFrozen(lamp.tables[0].code[0])).toBe(true);
  const wire = { read: (_, outside) => outside.lit, set: ({ lit }, outside) => void (outside.lit = lit) };
  expect(verify(project, lamp, { effects: { wire } }, { maxStates: 20_000 }).passed).toBe(true);
  expect((await generate(project)).size).toBeGreaterThan(0);
});
