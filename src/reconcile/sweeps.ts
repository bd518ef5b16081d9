// Nothing wakes a sweep's item, so these rules say how long it stays in the queue.
import type { Outcome, Pass } from '../engine/pass.js';
import type { Controller, Sweep } from '../table/model.js';
import { requeueAfter } from './requeue.js';

/** How soon to look again at an item whose subject its table has yet to see. */
const FIRST_PASS_WAIT_MS = 1000;

/** Whether the item gets no further pass, unless a later list has it again. */
export function isItemFinished(sweep: Sweep, pass: Pass, outcome: Outcome): boolean {
  return requeueAfter(sweep, pass, outcome).when === 'never' && pass.wakeAt === undefined;
}

/** In a takeover an item need not wait for the whole settle time, as its subject's table may soon say that nothing is open. */
export function settleMsOfItem(
  { tables }: Controller,
  sweep: Sweep,
  unsettled: Pass['unsettled'],
  remainingMs: number,
): number {
  const awaitsTable = unsettled === 'ask' && tables.some(({ resource }) => resource === sweep.resource);
  return awaitsTable ? Math.min(FIRST_PASS_WAIT_MS, remainingMs) : remainingMs;
}
