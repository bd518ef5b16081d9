// A pool's ledger: the space that is promised, and that its capacity does not show yet.
import { parseQuantity } from 'kube-interlock';
import { z } from 'zod';
import { type ReserveWishes, constants } from '../../../generated/controllers/storage-placement.js';
import type { PersistentVolumeClaim } from '../../../generated/resources/PersistentVolumeClaim.js';
import type { StoragePool } from '../../../generated/resources/StoragePool.js';
import { type Claim, bytesOf, describeClaim, larger } from './claims.js';

const integer = z.string().regex(/^-?\d+$/);

const entryFormat = z.object({
  claim: z.string(),
  bytes: integer,
  /** The allocatable bytes at the promise, less the falls that other entries have accounted for since. */
  before: integer,
  /** The claim's resourceVersion, on which its annotation is to be written. */
  version: z.string().optional(),
  /** The pool that a move comes from. */
  from: z.string().optional(),
  /** The pool's capacity when the volume was first seen to be there. */
  arrivedAt: z.string().optional(),
});

const ledgerFormat = z.object({
  /** Makes every reservation a change, so that each is a conditional write. */
  revision: z.int(),
  /** By the claim's UID. */
  entries: z.record(z.string(), entryFormat),
});

type Entry = z.infer<typeof entryFormat>;
type Ledger = z.infer<typeof ledgerFormat>;

const known = new WeakMap<StoragePool, Ledger>();

/** Undefined if the pool does not say, or not in a form that can be read. */
export function allocatableOf({ status }: StoragePool): bigint | undefined {
  try {
    return parseQuantity(status?.capacity?.allocatableSpace ?? '');
  } catch {
    return undefined;
  }
}

function capacityOf({ status }: StoragePool): string {
  const { total, freeSpace, allocatableSpace } = status?.capacity ?? {};
  return [total, freeSpace, allocatableSpace].join('/');
}

function parseLedger(pool: StoragePool): Ledger {
  const text = pool.metadata.annotations?.[constants.ledgerKey];
  try {
    if (text) return ledgerFormat.parse(JSON.parse(text));
  } catch {
    // Someone has edited it. The claims' own annotations still count, and it is made again from those.
  }
  return { revision: 0, entries: {} };
}

function ledgerOf(pool: StoragePool): Ledger {
  const ledger = known.get(pool) ?? parseLedger(pool);
  known.set(pool, ledger);
  return ledger;
}

function written(ledger: Ledger): string {
  return Object.keys(ledger.entries).length > 0 ? JSON.stringify(ledgerFormat.parse(ledger)) : '';
}

function isRefreshedSince({ arrivedAt }: Entry, pool: StoragePool): boolean {
  return arrivedAt !== undefined && arrivedAt !== capacityOf(pool);
}

/** The entries that still take room. */
export function reservationsOn(pool: StoragePool): (Entry & { uid: string })[] {
  return Object.entries(ledgerOf(pool).entries)
    .filter(([, entry]) => !isRefreshedSince(entry, pool))
    .map(([uid, entry]) => ({ ...entry, uid }));
}

function newEntry(pool: StoragePool, { key }: Claim, bytes: bigint): Entry {
  return { claim: key, bytes: String(bytes), before: String(allocatableOf(pool) ?? 0n) };
}

export function reserve(pool: StoragePool, wishes: ReserveWishes): string {
  const { revision, entries } = ledgerOf(pool);
  const added = wishes.map(({ claim, size, from }): [string, Entry] => [
    claim.metadata.uid,
    { ...newEntry(pool, describeClaim(claim), bytesOf(size)), version: claim.metadata.resourceVersion, from },
  ]);
  return written({ revision: revision + 1, entries: { ...entries, ...Object.fromEntries(added) } });
}

export function withdraw(pool: StoragePool, { metadata }: PersistentVolumeClaim): string | null {
  const { revision, entries } = ledgerOf(pool);
  const others = Object.entries(entries).filter(([uid]) => uid !== metadata.uid);
  return written({ revision, entries: Object.fromEntries(others) }) || null;
}

/** Entries for what others have placed or planned, so that those too outlast the binding. */
function adopted(pool: StoragePool, objects: readonly PersistentVolumeClaim[]): [string, Entry][] {
  const { name } = pool.metadata;
  return objects.flatMap((object): [string, Entry][] => {
    const claim = describeClaim(object);
    if (claim.pool !== name) return claim.target === name ? [[claim.uid, newEntry(pool, claim, claim.size)]] : [];
    return claim.pending && !object.spec.volumeName ? [[claim.uid, newEntry(pool, claim, claim.requested)]] : [];
  });
}

/** `claims` are those that are on the pool, or may yet come. */
export function tidyLedger(pool: StoragePool, claims: PersistentVolumeClaim[]): string {
  const ledger = ledgerOf(pool);
  const byUid = new Map(claims.map((object) => [object.metadata.uid, describeClaim(object)]));
  const allocatable = allocatableOf(pool);
  const fallOf = ({ before }: Entry): bigint => BigInt(before) - (allocatable ?? BigInt(before));
  const unknown = adopted(pool, claims).filter(([uid]) => !(uid in ledger.entries));
  const entries = new Map([...Object.entries(ledger.entries), ...unknown].map(([uid, entry]) => [uid, { ...entry }]));
  for (const [uid, entry] of entries) {
    const [claim, bytes] = [byUid.get(uid), BigInt(entry.bytes)];
    const arrived = claim?.pool === pool.metadata.name && !claim.pending;
    // The capacity may have fallen before the binding. An idle pool then has no further refresh to wait for.
    const shows = isRefreshedSince(entry, pool) || (arrived && fallOf(entry) >= bytes);
    if (shows || !claim) entries.delete(uid);
    else if (arrived) entry.arrivedAt = capacityOf(pool);
    // One fall must not stand for two volumes.
    for (const other of shows ? entries.values() : []) {
      const fall = larger(fallOf(other), 0n);
      other.before = String(BigInt(other.before) - (fall < bytes ? fall : bytes));
    }
  }
  return written({ ...ledger, entries: Object.fromEntries(entries) });
}
