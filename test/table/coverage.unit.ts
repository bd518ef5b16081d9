import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { analyseCoverage } from '../../src/table/analysis/coverage.js';

const facts = [
  [true, false],
  [true, false],
  ['a', 'b', 'c'],
  ['a', 'b', 'c', 'd'],
].map((values, index) => ({ name: `f${index}`, values }));
const combinations = facts.reduce(
  (all, { values }) => all.flatMap((start) => values.map((value) => [...start, value])),
  [[]],
);
const anyRow = fc
  .tuple(...facts.map((fact) => fc.oneof(fc.constant(fact.values), fc.subarray(fact.values, { minLength: 1 }))))
  .map((sets) => ({ when: sets.map((values, index) => ({ fact: facts[index], values })) }));

test('gaps and hidden rows agree with listing every combination', () => {
  fc.assert(
    fc.property(fc.array(anyRow, { maxLength: 12, size: 'max' }), (rows) => {
      const winner = (combination) =>
        rows.find(({ when }) => when.every(({ values }, index) => values.includes(combination[index])));
      const winners = new Set(combinations.map(winner));
      const { gap, hidden } = analyseCoverage(rows);
      expect(gap !== undefined).toBe(winners.has(undefined));
      if (gap) expect(winner(facts.map((fact) => (gap.get(fact) ?? fact.values)[0]))).toBeUndefined();
      expect(hidden.map(({ row }) => row)).toEqual(rows.filter((row) => !winners.has(row)));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('the one gap among 2^60 combinations is found', () => {
  const many = Array.from({ length: 60 }, (_, index) => ({ name: `f${index}`, values: [true, false] }));
  const { gap } = analyseCoverage(many.map((fact) => ({ when: [{ fact, values: [true] }] })));
  expect([...gap.values()]).toEqual(many.map(() => [false]));
});
