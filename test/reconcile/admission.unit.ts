import { expect, test } from '@jest/globals';
import { combinedVerdict, concerns, verdictOf, verdictWhenDown } from '../../src/reconcile/admission.js';

const guard = { name: 'g', resource: { group: '', plural: 'pods', namespace: 'a' }, operations: ['CREATE'] };
const request = { resource: { group: '', resource: 'pods' }, operation: 'CREATE', namespace: 'a' };

test.each([
  [{}, true],
  [{ operation: 'UPDATE' }, false],
  [{ namespace: 'b' }, false],
  [{ subResource: 'status' }, false],
  [{ resource: { group: 'metrics.k8s.io', resource: 'pods' } }, false],
])('a request with %j concerns the guard: %s', (fields, expected) => {
  expect(concerns(guard, { ...request, ...fields })).toBe(expected);
});

test('onError decides a pass that fails, and failurePolicy a guard that is down', () => {
  const failed = { type: 'failed', fault: { message: 'why' } };
  expect(['allow', 'deny'].map((onError) => verdictOf({ ...guard, onError }, failed))).toEqual([
    { type: 'allow' },
    { type: 'deny', message: 'g cannot decide: why' },
  ]);
  expect(['Ignore', 'Fail'].map((failurePolicy) => verdictWhenDown({ ...guard, failurePolicy }, 'why').type)).toEqual([
    'allow',
    'unavailable',
  ]);
});

test.each([
  [[], 'allow'],
  [['allow', 'unavailable'], 'unavailable'],
  [['unavailable', 'deny', 'allow'], 'deny'],
])('the verdicts %j make %s', (types, expected) => {
  expect(combinedVerdict(types.map((type) => ({ type }))).type).toBe(expected);
});
