// Which requests a guard judges, what it sees of them, and its verdict.
import type { Outcome } from '../engine/pass.js';
import { type Json, type JsonObject, stringsAt } from '../object/json.js';
import type { Guard } from '../table/model.js';

/** As in an AdmissionReview. */
export interface Admission {
  resource: { group: string; resource: string };
  subResource?: string | undefined;
  operation: string;
  name: string;
  namespace: string;
  dryRun: boolean;
  userInfo: JsonObject;
  object: JsonObject | null;
  oldObject: JsonObject | null;
}

export type AdmissionVerdict =
  | { type: 'allow' }
  | { type: 'deny'; message: string }
  /** The request fails with an error of the server's, which its sender may retry. */
  | { type: 'unavailable'; message: string };

/** Before its `match`, which narrows this further. */
export function concerns(guard: Guard, { resource, subResource, operation, namespace }: Admission): boolean {
  return (
    resource.group === guard.resource.group &&
    resource.resource === guard.resource.plural &&
    !subResource &&
    guard.operations.some((guarded) => guarded === operation) &&
    (guard.resource.namespace ?? namespace) === namespace
  );
}

/** Deleting a collection sends one request for each item, with no name. */
export function nameInAdmission({ name, object, oldObject }: Admission): string {
  return name || (stringsAt(oldObject ?? object, ['metadata', 'name'])[0] ?? '');
}

/** The variables with which a guard's pass begins. */
export function valuesOfAdmission(admission: Admission): Record<string, Json> {
  const { operation, namespace, dryRun, userInfo, object, oldObject } = admission;
  return { request: { operation, name: nameInAdmission(admission), namespace, dryRun, userInfo }, object, oldObject };
}

export function verdictOf(guard: Guard, outcome: Outcome): AdmissionVerdict {
  if (outcome.type === 'failed') return verdictOnError(guard, outcome.fault.message);
  return outcome.type === 'deny' ? outcome : { type: 'allow' };
}

/** For a guard that is running, and cannot decide. */
export function verdictOnError({ name, onError }: Guard, error: string): AdmissionVerdict {
  return onError === 'allow' ? { type: 'allow' } : { type: 'deny', message: `${name} cannot decide: ${error}` };
}

/** For a guard that cannot be reached, or one of whose caches has failed. */
export function verdictWhenDown({ name, failurePolicy }: Guard, why: string): AdmissionVerdict {
  return failurePolicy === 'Ignore'
    ? { type: 'allow' }
    : { type: 'unavailable', message: `${name} is unavailable: ${why}` };
}

/** The verdict of several guards together. One guard's denial stands, though another is unavailable. */
export function combinedVerdict(verdicts: readonly AdmissionVerdict[]): AdmissionVerdict {
  const first = (type: AdmissionVerdict['type']): AdmissionVerdict | undefined =>
    verdicts.find((it) => it.type === type);
  return first('deny') ?? first('unavailable') ?? { type: 'allow' };
}
