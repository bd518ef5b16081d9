import type { Outcome, Pass } from '../engine/pass.js';
import type { Procedure } from '../table/model.js';

/** What becomes of a procedure's call after a pass. */
export type CallProgress =
  | { type: 'answered'; answer: NonNullable<Pass['answer']> }
  | { type: 'failed'; message: string }
  /** Another pass follows at once. */
  | { type: 'again' }
  /** Another follows a change to what this one read, its deadline, or its row's `recheck`. */
  | { type: 'waiting' };

export function progressOfCall(procedure: Procedure, pass: Pass, outcome: Outcome): CallProgress {
  if (pass.cutShort || outcome.type === 'conflict') return { type: 'again' };
  if (pass.answer) return { type: 'answered', answer: pass.answer };
  if (outcome.type === 'failed') return { type: 'failed', message: outcome.fault.message };
  if (pass.wrote) return { type: 'again' };
  const row = procedure.rows[pass.row ?? 0];
  return row?.waitsFor
    ? { type: 'waiting' }
    : { type: 'failed', message: `the row ${row?.name} of ${procedure.name} ended with no answer` };
}
