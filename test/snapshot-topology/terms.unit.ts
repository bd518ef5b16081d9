import { expect, test } from '@jest/globals';
import { matcherOf, overlap, termsOf } from '../../src/controllers/snapshot-topology/terms.js';

const term = (wanted: Record<string, string[]>) => ({
  matchLabelExpressions: Object.entries(wanted).map(([key, values]) => ({ key, values })),
});
const [A, B] = [[term({ zone: ['a'] })], [term({ zone: ['b'] })]];
const contentWith = (text: string, spec = {}) => ({
  metadata: { annotations: { 'interlock.dev/node-affinity': text } },
  spec,
});

test.each([
  ['an empty list', [], true],
  ['any one term', [...B, term({ zone: ['c', 'a'], rack: ['1'] })], true],
  ['a term of which one expression fails', [term({ zone: ['a'], rack: ['2'] })], false],
  ['another letter case', [term({ zone: ['A'] })], false],
  ['a label that the node lacks', [term({ constructor: [''] })], false],
  ['a term with no expressions', [{}, term({})], false],
  ['an expression with no values', [term({ zone: [] })], false],
])('a node against %s', (_, terms, matches) => expect(matcherOf(terms)({ zone: 'a', rack: '1' })).toBe(matches));

test.each([
  [[], A, true],
  [A, B, false],
  [A, [term({ rack: ['1'] })], true],
  [
    [term({ zone: ['a'], rack: ['1'] }), term({ zone: ['b'], rack: ['2'] })],
    [term({ zone: ['a'], rack: ['2'] })],
    false,
  ],
  [A, [{}], false],
])('whether %j and %j share a topology', (one, other, shared) => {
  expect([overlap(one, other), overlap(other, one)]).toEqual([shared, shared]);
});

test("a field wins over the draft's, and that over the annotation, however people lay it out", () => {
  expect(termsOf(contentWith('nonsense', { nodeAffinity: A, accessibleTopology: B }))).toEqual({ terms: A });
  expect(termsOf(contentWith('nonsense', { nodeAffinity: [], accessibleTopology: B }))).toEqual({ terms: B });
  expect(termsOf(contentWith(`\uFEFF${JSON.stringify(A, null, '\t').replaceAll('\n', '\r\n')}\n`))).toEqual({
    terms: A,
  });
});

test.each([
  ['', 'is not JSON'],
  ['- zone: a', 'is not JSON'],
  ['null', 'expected array'],
  [JSON.stringify(A[0]), 'expected array'],
  ['[{"matchExpressions":[]}]', 'at 0: Unrecognized key: "matchExpressions"'],
  ['[{"matchLabelExpressions":[{"key":"zone","operator":"NotIn","values":["a"]}]}]', '"operator"'],
  ['[{"matchLabelExpressions":[{"key":"rack","values":[1]}]}]', 'values.0'],
])('the annotation %j is unreadable', (text, why) => expect(termsOf(contentWith(text)).problem).toContain(why));
