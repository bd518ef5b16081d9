import type { Pass } from '../../engine/pass.js';
import type { Json, JsonObject, KubeObject } from '../../object/json.js';
import type { Position } from '../../source/problem.js';

/** All that a read can depend on. Objects are keyed by `objectKey`. */
export interface View {
  objects: Readonly<Record<string, KubeObject>>;
  /** The earlier states that the cache may still show, oldest first. Null is absence. Which one it shows is chosen at the read. */
  lag: Readonly<Record<string, readonly (KubeObject | null)[]>>;
  gates: Readonly<Record<string, boolean>>;
}

export interface Worker {
  program: string;
  pass: Pass;
}

export interface OpenCall {
  subject: string;
  effect: string;
  input: JsonObject;
}

/** Plain JSON, and never changed in place. */
export interface State {
  view: View;
  outside: Json;
  now: number;
  /** By subject: the pass that waits at a call or a write. */
  workers: Readonly<Record<string, Worker>>;
  /** By table and subject: a last pass that rested on something unwatched. It runs again only if what it read changes. */
  parked: Readonly<Record<string, Worker>>;
  /** By subject. */
  unsettled: Readonly<Record<string, true | 'ask'>>;
  /** Calls that were sent, and may land until their settle time is over. */
  open: readonly OpenCall[];
  /** By sweep: the items that it may yet act on. Absent for one that runs once and has yet to list. */
  items: Readonly<Record<string, readonly Json[]>>;
}

export interface Sentence {
  text: string;
  /** Such as `volume-table, row hand-over`. */
  source?: string | undefined;
  position?: Position | undefined;
  /** The variables that it tells of reading, if that is all. */
  reads?: readonly string[] | undefined;
}

/** Something that a step showed, whatever state it led to. */
export interface Mishap {
  kind: 'impossible' | 'error' | 'invariant';
  name?: string;
  message: string;
  position: Position;
}

export interface Transition {
  to: State;
  /**
   * `fair` steps are sure to be taken in the end. `free` ones may be, any number of times: they rest on stale data.
   * The others count against a bound.
   */
  cost: 'fair' | 'free' | 'faults' | 'edits' | 'deadlines';
  /** It took a guard that failed open, on top of its own cost. */
  alsoFault?: boolean;
  /** The API server accepted a write of the controller's, or a call of its changed the outside system. */
  changes?: boolean;
  /** A call that can change things succeeded, or a pass failed. */
  calls?: boolean;
  fails?: boolean;
  mishap?: Mishap | undefined;
  tell: () => Sentence[];
}

/** A copy with one entry set, or with undefined removed. */
export function withEntry<T>(
  record: Readonly<Record<string, T>>,
  key: string,
  value: T | undefined,
): Readonly<Record<string, T>> {
  if (record[key] === value) return record;
  const copy = { ...record };
  if (value === undefined) delete copy[key];
  else copy[key] = value;
  return copy;
}
