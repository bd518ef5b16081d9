import type { Json, JsonObject, KubeObject, ObjectName } from '../object/json.js';
import type { Effect, FactValue, Resource } from '../table/model.js';

export type Fault = {
  name: string;
  message: string;
  /** Trying again may help. Otherwise the object waits for a change. */
  retry: boolean;
};

/** The fault of a read or write that the API server did not answer. */
export const API_UNAVAILABLE = 'ApiUnavailable';

/**
 * One decision about one object, and how far its row has run. It is plain data, and `advance` never changes it in
 * place, so it can be copied, hashed and resumed from any point.
 */
export interface Pass {
  /** Milliseconds since the epoch, fixed for the pass. */
  now: number;
  /** Whether a call for this object may still land. With `ask`, the table's `unsettled` expression decides. */
  unsettled: boolean | 'ask';
  /** The subject, each read made so far, and what the steps have bound. */
  values: Record<string, Json>;
  facts: Record<string, FactValue>;
  /** Index into the rows, once one is chosen. */
  row?: number | undefined;
  /** Index into the code, once steps run. */
  at?: number | undefined;
  /** The items that each open loop has still to visit, innermost last. */
  loops: readonly (readonly Json[])[];
  /** Set while the steps for a fault run. */
  fault?: Fault | undefined;
  /** Why a guard could not judge one of the objects of its `forEach`. */
  skipped?: Fault | undefined;
  /** The reads that a row has asked to be live. */
  fresh?: readonly string[] | undefined;
  /** What a procedure's caller gets, however the later steps end. */
  answer?: { value: Json } | { refusal: string; message: string } | undefined;
  /** The children that it has applied or pruned. */
  kept?: readonly string[] | undefined;
  wrote: boolean;
  /** There is more to do: a step said so, or a loop had more items than its limit. */
  again?: boolean | undefined;
  /** The earliest deadline that a fact is waiting for. */
  wakeAt?: number | undefined;
}

export interface Query {
  resource: Resource;
  namespace: string | undefined;
  /** With a name the answer has at most one object. */
  name: string | undefined;
  /** In place of a name: the keys of several objects. */
  keys?: readonly string[] | undefined;
  /** With no value, any will do. */
  by: { path: string; value: string | undefined } | undefined;
  live: boolean;
  presenceOnly?: boolean | undefined;
}

export type Write = { resource: Resource; name: ObjectName } &
  /** A merge patch, conditional on the version that the decision saw. */
  (
    | { verb: 'patch'; status: boolean; body: JsonObject; resourceVersion: string }
    | { verb: 'create' | 'apply'; body: JsonObject; dryRun: boolean; fieldManager?: string }
    | { verb: 'delete'; uid: string; resourceVersion: string }
  );

export type EventNote = { type: 'Normal' | 'Warning'; reason: string; note: string };

export type Outcome =
  /** The row ran to its end. If the pass wrote, the facts may now pick another row. */
  | { type: 'done' }
  | { type: 'failed'; fault: Fault }
  /** Something changed since it was read: decide again. */
  | { type: 'conflict' }
  /** An earlier call may still land, so nothing that it could contradict is done yet. */
  | { type: 'settling' }
  | { type: 'allow' }
  | { type: 'deny'; message: string };

/** What the engine needs from the world next. */
export type Request =
  | { type: 'read'; variable: string; query: Query }
  | { type: 'gate'; fact: string; gate: string }
  /** A probe if `fact` is set. */
  | { type: 'call'; fact?: string; effect: Effect; input: JsonObject }
  | { type: 'write'; fact?: string; write: Write }
  | { type: 'event'; regarding: KubeObject; event: EventNote };

export type Reply =
  /** A list of objects for a read, a bool for a gate, the output of a call, the object that a write left (or null). */
  | { type: 'value'; value: Json }
  | { type: 'conflict' }
  /** With `open`, nobody knows whether the request took effect, or still will. */
  | { type: 'fault'; fault: Fault; open: boolean };

export type Progress =
  { pass: Pass; request: Request; outcome?: never } | { pass: Pass; outcome: Outcome; request?: never };

export function newPass(values: Record<string, Json>, now: number, unsettled: Pass['unsettled'] = false): Pass {
  return { now, unsettled, values, facts: {}, loops: [], wrote: false };
}
