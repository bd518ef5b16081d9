// What the annotations and the spec of a claim say.
import { parseQuantity } from 'kube-interlock';
import { constants } from '../../../generated/controllers/storage-placement.js';
import type { PersistentVolumeClaim } from '../../../generated/resources/PersistentVolumeClaim.js';

export interface Claim {
  key: string;
  uid: string;
  className: string;
  pending: boolean;
  /** Undefined also for a failure marker. */
  pool: string | undefined;
  target: string | undefined;
  requested: bigint;
  /** What a move takes on its target. */
  size: bigint;
  /** Anti-affinity groups, each with its namespace. */
  required: string | undefined;
  preferred: string | undefined;
}

// A placement looks at every pending claim, and few have changed since the last.
const known = new WeakMap<PersistentVolumeClaim, Claim>();

export function larger(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}

/** The API server takes sizes such as 1e2000. One of those fits nowhere, and must not stop the placing of others. */
export function bytesOf(size: string | number): bigint {
  try {
    return parseQuantity(size);
  } catch {
    return 2n ** 63n;
  }
}

export function describeClaim(object: PersistentVolumeClaim): Claim {
  const seen = known.get(object);
  if (seen) return seen;
  const { metadata, spec, status } = object;
  const { namespace, annotations = {} } = metadata;
  const groupOf = (key: string): string | undefined =>
    key in annotations ? `${namespace}/${annotations[key]}` : undefined;
  const pool = annotations[constants.poolKey];
  const requested = bytesOf(spec.resources?.requests?.storage ?? 0);
  const claim: Claim = {
    key: `${namespace}/${metadata.name}`,
    uid: metadata.uid,
    className: spec.storageClassName || (annotations[constants.classKey] ?? ''),
    pending: (status?.phase ?? 'Pending') === 'Pending',
    pool: pool && !pool.startsWith(constants.marker) ? pool : undefined,
    target: annotations[constants.targetKey] || undefined,
    requested,
    size: larger(requested, bytesOf(status?.capacity?.storage ?? 0)),
    required: groupOf(constants.requiredKey),
    preferred: groupOf(constants.preferredKey),
  };
  known.set(object, claim);
  return claim;
}
