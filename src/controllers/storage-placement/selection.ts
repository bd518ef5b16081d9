import { constants } from '../../../generated/controllers/storage-placement.js';
import type { PersistentVolumeClaim } from '../../../generated/resources/PersistentVolumeClaim.js';
import type { StoragePool } from '../../../generated/resources/StoragePool.js';
import { type Claim, describeClaim } from './claims.js';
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

/** What a pool offers before any claim is looked at. */
interface Offer {
  /** None if it is closed. */
  hosts: readonly string[];
  room: bigint;
  /** By the claim's UID. */
  reserved: ReadonlyMap<string, bigint>;
}

// As with the claims, few pools have changed since the last placement.
const offers = new WeakMap<StoragePool, Offer>();

function offerOf(pool: StoragePool): Offer {
  const known = offers.get(pool);
  if (known) return known;
  const { spec, status } = pool;
  const allocatable = allocatableOf(pool);
  const open = PLACEABLE.includes(typeOf(pool) ?? '') && !status?.error && spec?.parameters?.decommMode === undefined;
  const reserved = new Map(reservationsOn(pool).map(({ uid, bytes }) => [uid, BigInt(bytes)]));
  const offer = {
    hosts: open && allocatable !== undefined ? (status?.accessibleNodes ?? []) : [],
    room: [...reserved.values()].reduce((room, bytes) => room - bytes, allocatable ?? 0n),
    reserved,
  };
  offers.set(pool, offer);
  return offer;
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
  const open = new Map<string | undefined, Candidate & Pick<Offer, 'reserved'>>();
  for (const pool of pools) {
    const { hosts: reach, room, reserved } = offerOf(pool);
    if (reach.some((host) => wanted.has(host)))
      open.set(pool.metadata.name, { pool, room, reserved, required: new Set(), preferred: new Set() });
  }
  const count = (name: string | undefined, claim: Claim, bytes: bigint): void => {
    const candidate = open.get(name);
    if (!candidate) return;
    // A claim and its entry in the ledger are one promise.
    const reserved = candidate.reserved.get(claim.uid) ?? 0n;
    if (bytes > reserved) candidate.room -= bytes - reserved;
    join(candidate, claim);
  };
  const seen = new Set(leftOut);
  const members = new Map<string, Claim>();
  for (const object of objects) {
    const claim = describeClaim(object);
    if (seen.size === seen.add(claim.uid).size) continue;
    if (claim.required ?? claim.preferred) members.set(claim.uid, claim);
    if (claim.target) count(claim.target, claim, claim.size);
    if (claim.pool !== claim.target) count(claim.pool, claim, claim.pending ? claim.requested : 0n);
  }
  for (const candidate of open.values()) {
    for (const [uid, bytes] of candidate.reserved) {
      const member = members.get(uid);
      if (member) join(candidate, member);
      if (leftOut.has(uid)) candidate.room += bytes;
    }
  }
  return [...open.values()];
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
  /** At least the pending claims, those that are to move, and the claim's peers. Of two versions of one claim, the first counts. */
  claims: readonly PersistentVolumeClaim[];
}

/** The pool with the most room among those that can take the claim. On a tie, the first by name. */
export function selectPool({ claim, hosts, antiAffinity, pools, claims }: Placement): StoragePool | undefined {
  const { uid, className, requested, required, preferred } = describeClaim(claim);
  const groups = antiAffinity ? { required, preferred } : { required: undefined, preferred: undefined };
  return roomiest(candidatesOf(pools, hosts, claims, new Set([uid])), { className, size: requested, ...groups })?.pool;
}
