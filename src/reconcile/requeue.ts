// When an object, or a sweep's item, gets its next pass.
import type { Checkpoint, Outcome, Pass } from '../engine/pass.js';
import type { Duration, Program, Settings, Sweep, Table } from '../table/model.js';
import { millisecondsOf } from '../table/settings.js';

/** Whatever it says, the next pass also comes at the pass's `wakeAt`, and on a change to something that it read. */
export type Requeue =
  | { when: 'now' }
  | { when: 'after-backoff' }
  | { when: 'after-settle' }
  | { when: 'after-recheck'; recheck: Duration }
  | { when: 'never' };

export interface Backoff {
  firstMs: number;
  maxMs: number;
}

const BACKOFF: Backoff = { firstMs: 1000, maxMs: 300_000 };
const AGENT_BACKOFF: Backoff = { firstMs: 5, maxMs: 1_000_000 };

export function backoffOf({ agent }: { agent: unknown }): Backoff {
  return agent ? AGENT_BACKOFF : BACKOFF;
}

/** The delay doubles with each failure in a row. */
export function backoffMs({ firstMs, maxMs }: Backoff, earlierFailures: number): number {
  return Math.min(firstMs * 2 ** earlierFailures, maxMs);
}

export function requeueAfter(program: Table | Sweep, pass: Pass, outcome: Outcome): Requeue {
  if (pass.cutShort || outcome.type === 'conflict') return { when: 'now' };
  if (outcome.type === 'failed') return { when: outcome.fault.retry ? 'after-backoff' : 'never' };
  if (outcome.type === 'settling') return { when: 'after-settle' };
  // A write changes a table's facts. A sweep's item is a past observation, so one row is all that it gets.
  if (pass.again || (pass.wrote && program.kind === 'TransitionTable')) return { when: 'now' };
  return requeueWhenIdle(program, pass);
}

/** For a pass that has nothing more to do now. */
export function requeueWhenIdle({ rows }: Program, { row }: Pass): Requeue {
  const recheck = row === undefined ? undefined : rows[row]?.recheck;
  return recheck ? { when: 'after-recheck', recheck } : { when: 'never' };
}

/** What the next pass starts with. Only one that follows at once may build on this one's loops. */
export function checkpointAfter(pass: Pass, outcome: Outcome): Checkpoint | undefined {
  const followsAtOnce = pass.cutShort || outcome.type === 'conflict';
  return followsAtOnce && pass.checkpoint?.row === pass.row ? pass.checkpoint : undefined;
}

export interface Waits {
  /** Milliseconds since the epoch. */
  now: number;
  /** The object's next backoff. */
  backoffMs: number;
  /** Until no earlier call for the object can land. */
  settleMs: number;
  settings: Settings;
}

/** Infinity if only a change wakes the object. */
export function delayMsOf(requeue: Requeue, { wakeAt = Infinity }: Pick<Pass, 'wakeAt'>, waits: Waits): number {
  return Math.max(0, Math.min(ownDelayMs(requeue, waits), wakeAt - waits.now));
}

function ownDelayMs(requeue: Requeue, waits: Waits): number {
  switch (requeue.when) {
    case 'now':
      return 0;
    case 'after-backoff':
      return waits.backoffMs;
    case 'after-settle':
      // A timer can fire a little early.
      return waits.settleMs + 1;
    case 'after-recheck':
      return millisecondsOf(requeue.recheck, waits.settings);
    case 'never':
      return Infinity;
  }
}
