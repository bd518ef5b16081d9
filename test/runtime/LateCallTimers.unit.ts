import { expect, test } from '@jest/globals';
import { lockKeyOf } from '../../src/reconcile/lateCalls.js';
import { LateCallTimers } from '../../src/runtime/queue/LateCallTimers.js';
import { compileFleet } from '../support/fleet.js';
import { PausedClock } from '../support/PausedClock.js';

const fleet = compileFleet().controllers.get('fleet');
const [table] = fleet.tables;

function takenOver(controller = fleet) {
  const clock = new PausedClock();
  const timers = new LateCallTimers(controller, 1000, clock);
  timers.takeOver();
  const keyOf = (name: string) => lockKeyOf(controller, name);
  return {
    clock,
    record: (name: string, pass, program = table) => timers.record(program, keyOf(name), pass),
    of: (...names: string[]) => names.map((name) => timers.unsettled(table, keyOf(name))),
    remainingMs: (name: string) => timers.remainingMs(keyOf(name)),
  };
}

test("in a takeover each object's table is asked once, and its first answer stands until the settle time is over", async () => {
  const { clock, record, of, remainingMs } = takenOver();
  record('yes', { unsettled: true });
  record('no', { unsettled: false });
  record('yes', { unsettled: false });
  record('swept', { unsettled: false }, { ...table, kind: 'Sweep' });
  await clock.advance(999);
  expect([of('yes', 'no', 'swept'), remainingMs('yes')]).toEqual([[true, false, 'ask'], 1]);
  await clock.advance(1);
  expect(of('yes', 'no', 'swept')).toEqual([false, false, false]);
});

test('a call that is left open holds up its own object, for a settle time from the end of its pass', async () => {
  const { clock, record, of, remainingMs } = takenOver();
  await clock.advance(600);
  record('a', { leftOpen: true });
  await clock.advance(999);
  expect([of('a', 'b'), remainingMs('a')]).toEqual([[true, false], 1]);
  await clock.advance(1);
  expect(of('a')).toEqual([false]);
});

test('all the objects of an agent wait together, and none is asked', async () => {
  const { clock, record, of } = takenOver({ ...fleet, agent: {} });
  expect(of('a', 'b')).toEqual([true, true]);
  await clock.advance(1000);
  record('a', { leftOpen: true });
  expect(of('a', 'b')).toEqual([true, true]);
});

test('a kind for which nothing calls an effect never waits', () => {
  const { record, of } = takenOver({ ...fleet, tables: [{ ...table, code: [] }] });
  record('a', { leftOpen: true });
  expect(of('a', 'b')).toEqual([false, false]);
});
