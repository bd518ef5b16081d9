import { describe, expect, test } from '@jest/globals';
import { newPass } from '../../src/engine/pass.js';
import { MAX_REPEATED_PASSES, extendStreak, requeueInStreak } from '../../src/reconcile/hotLoop.js';
import { checkpointAfter, delayMsOf, requeueAfter } from '../../src/reconcile/requeue.js';

const rows = [{}, { recheck: { ms: 60_000 } }];
const WAITS = { now: 1_000_000, backoffMs: 4000, settleMs: 299, settings: {} };
const [DONE, CONFLICT, SETTLING] = [{ type: 'done' }, { type: 'conflict' }, { type: 'settling' }];
const failed = (retry: boolean) => ({ type: 'failed', fault: { retry } });
const dueIn = (ms: number) => ({ wakeAt: WAITS.now + ms });

test.each([
  ['is at rest', {}, DONE, Infinity],
  ['wrote', { wrote: true }, DONE, 0],
  ['met a conflict', {}, CONFLICT, 0],
  ['was cut short', { cutShort: true }, DONE, 0],
  ['has a recheck', { row: 1 }, DONE, 60_000],
  ['has a deadline before its recheck', { row: 1, ...dueIn(5) }, DONE, 5],
  ['has a deadline that passed while it ran', dueIn(-5), DONE, 0],
  ['failed', { wrote: true }, failed(true), 4000],
  ['failed, with a deadline before its backoff ends', dueIn(5), failed(true), 5],
  ['failed for good', { row: 1, wrote: true }, failed(false), Infinity],
  ['failed for good, with a deadline', dueIn(20_000), failed(false), 20_000],
  ['waits for a late call', {}, SETTLING, 300],
  ['waits for a late call, with an earlier deadline', dueIn(5), SETTLING, 5],
])("a table's pass that %s", (_, fields, outcome, delayMs) => {
  const pass = { ...newPass({}, 0), row: 0, ...fields };
  expect(delayMsOf(requeueAfter({ kind: 'TransitionTable', rows }, pass, outcome), pass, WAITS)).toBe(delayMs);
});

test("a sweep's item gets no second pass for having written", () => {
  expect(requeueAfter({ kind: 'Sweep', rows }, { row: 0, wrote: true }, DONE)).toEqual({ when: 'never' });
});

test('a checkpoint goes only to a pass that follows at once, and only from its own row', () => {
  const checkpoint = { row: 0, loops: {} };
  const after = (fields, outcome) => checkpointAfter({ row: 0, checkpoint, ...fields }, outcome);
  expect([after({ cutShort: true }, DONE), after({}, CONFLICT)]).toEqual([checkpoint, checkpoint]);
  expect([after({}, DONE), after({}, failed(true)), after({ row: 1 }, CONFLICT)]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

describe('in a long streak of passes', () => {
  const START = Date.UTC(2030, 0, 1);
  function firstSlowed(selfAt: (index: number) => object) {
    let streak;
    for (let index = 0; index < 3000; index += 1) {
      streak = extendStreak(streak, newPass({ self: selfAt(index) }, START + index * 1000));
      if (streak.repeats) return index;
    }
    return undefined;
  }

  test('progress is never slowed down', () => {
    expect(firstSlowed((index) => ({ left: 3000 - index }))).toBeUndefined();
  });

  test('nor is a row that calls and decides again, until a streak is longer than any list', () => {
    const [pass, whens] = [{ ...newPass({}, START), again: true }, []];
    for (let streak, index = 0; index <= 10_000; index += 1)
      whens.push(requeueInStreak((streak = extendStreak(streak, pass, true))).when);
    expect([whens.lastIndexOf('now'), whens.findIndex((when) => when !== 'now')]).toEqual([9999, 10_000]);
  });

  test.each([
    ['two states', (index) => ({ side: index % 2 })],
    ['seven states', (index) => ({ side: index % 7 })],
    ['only a new version', (index) => ({ metadata: { resourceVersion: String(index), generation: index } })],
    ['only a new time', (index) => ({ at: new Date(START + index * 1000).toISOString() })],
  ])('a loop through %s is', (_, selfAt) => {
    expect(firstSlowed(selfAt)).toBeGreaterThanOrEqual(MAX_REPEATED_PASSES);
    expect(firstSlowed(selfAt)).toBeLessThanOrEqual(2 * MAX_REPEATED_PASSES);
  });
});
