import { constants } from '../../../generated/controllers/storage-placement.js';
import type { PersistentVolumeClaim } from '../../../generated/resources/PersistentVolumeClaim.js';
import type { StoragePool } from '../../../generated/resources/StoragePool.js';
import { type Claim, describeClaim, larger } from './claims.js';
import { allocatableOf, reservationsOn } from './ledger.js';

export const DIRECT = 'vsanD';
const PLACEABLE = [DIRECT, 'vsan-sna'];

/** A pool that can take volumes, with all that is promised to it counted. */
export interface Candidate {
  pool: StoragePool;
  room: bigint;
  /** The anti-affinity groups that have a member there. */
  required: Set<string>;
  preferred: Set<string>;
}

export type Need = Pick<Claim, 'className' | 'size' | 'required' | 'preferred'>;

export function typeOf({ metadata }: StoragePool): string | undefined {
  return metadata.labels?.[constants.typeKey];
}

function isOpen(pool: StoragePool, hosts: ReadonlySet<string>): boolean {
  const { spec, status } = pool;
  return (
    PLACEABLE.includes(typeOf(pool) ?? '') &&
    !status?.error &&
    spec?.parameters?.decommMode === undefined &&
    (status?.accessibleNodes ?? []).some((node) => hosts.has(node))
  );
}

export function join(candidate: Candidate, { required, preferred }: Pick<Need, 'required' | 'preferred'>): void {
  if (required !== undefined) candidate.required.add(required);
  if (preferred !== undefined) candidate.preferred.add(preferred);
}

/** The open pools on these hosts. The claims whose UIDs are in `leftOut` take no room and are nobody's peers. */
export function candidatesOf(
  pools: readonly StoragePool[],
  hosts: readonly string[],
  objects: readonly PersistentVolumeClaim[],
  leftOut: ReadonlySet<string>,
): Candidate[] {
  const wanted = new Set(hosts);
  const open = new Map<string | undefined, { candidate: Candidate; taken: Map<string, bigint> }>();
  for (const pool of pools) {
    const room = isOpen(pool, wanted) ? allocatableOf(pool) : undefined;
    if (room === undefined) continue;
    const candidate = { pool, room, required: new Set<string>(), preferred: new Set<string>() };
    open.set(pool.metadata.name, { candidate, taken: new Map() });
  }
  const grouped = new Map<string, Claim>();
  const count = (name: string | undefined, uid: string, bytes: bigint): void => {
    const at = open.get(name);
    if (!at || leftOut.has(uid)) return;
    // A claim and its entry in the ledger are one promise.
    at.taken.set(uid, larger(bytes, at.taken.get(uid) ?? 0n));
    const member = grouped.get(uid);
    if (member) join(at.candidate, member);
  };
  for (const claim of objects.map(describeClaim)) {
    if (claim.required ?? claim.preferred) grouped.set(claim.uid, claim);
    count(claim.pool, claim.uid, claim.pending ? claim.requested : 0n);
    count(claim.target, claim.uid, claim.size);
  }
  for (const [name, { candidate, taken }] of open) {
    for (const { uid, bytes } of reservationsOn(candidate.pool)) count(name, uid, BigInt(bytes));
    for (const bytes of taken.values()) candidate.room -= bytes;
  }
  return [...open.values()].map(({ candidate }) => candidate);
}

export function suits({ pool, room, required }: Candidate, need: Need): boolean {
  return (
    room > need.size &&
    pool.status?.compatibleStorageClasses?.includes(need.className) === true &&
    (need.required === undefined || !required.has(need.required))
  );
}

export function hasPreferredPeer({ preferred }: Candidate, need: Need): boolean {
  return need.preferred !== undefined && preferred.has(need.preferred);
}

export function roomiest(candidates: readonly Candidate[], need: Need): Candidate | undefined {
  const suitable = candidates.filter((candidate) => suits(candidate, need));
  const apart = suitable.filter((candidate) => !hasPreferredPeer(candidate, need));
  const beats = (one: Candidate, other: Candidate): boolean =>
    one.room === other.room ? one.pool.metadata.name < other.pool.metadata.name : one.room > other.room;
  return (apart.length > 0 ? apart : suitable).reduce<Candidate | undefined>(
    (best, one) => (!best || beats(one, best) ? one : best),
    undefined,
  );
}

export interface Placement {
  claim: PersistentVolumeClaim;
  hosts: readonly string[];
  /** Whether the claim's anti-affinity annotations count. */
  antiAffinity: boolean;
  pools: readonly StoragePool[];
  /** At least the pending claims, those that are to move, and the claim's peers. Repeats do no harm. */
  claims: readonly PersistentVolumeClaim[];
}

/** The pool with the most room among those that can take the claim. On a tie, the first by name. */
export function selectPool({ claim, hosts, antiAffinity, pools, claims }: Placement): StoragePool | undefined {
  const { uid, className, requested, required, preferred } = describeClaim(claim);
  const groups = antiAffinity ? { required, preferred } : { required: undefined, preferred: undefined };
  return roomiest(candidatesOf(pools, hosts, claims, new Set([uid])), { className, size: requested, ...groups })?.pool;
}
