// A pool's ledger: the space that is promised, and that its capacity does not show yet.
import { parseQuantity } from 'kube-interlock';
import { z } from 'zod';
import { type ReserveWishes, constants } from '../../../generated/controllers/storage-placement.js';
import type { PersistentVolumeClaim } from '../../../generated/resources/PersistentVolumeClaim.js';
import type { StoragePool } from '../../../generated/resources/StoragePool.js';
import { describeClaim, larger } from './claims.js';

const integer = z.string().regex(/^-?\d+$/);

const entryFormat = z.object({
  claim: z.string(),
  bytes: integer,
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
  /** The allocatable bytes before any entry took its share. */
  baseline: integer,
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
  return { revision: 0, baseline: String(allocatableOf(pool) ?? 0n), entries: {} };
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

export function reserve(pool: StoragePool, wishes: ReserveWishes): string {
  const { revision, baseline, entries } = ledgerOf(pool);
  const added = wishes.map(({ claim, size, from }): [string, Entry] => [
    claim.metadata.uid,
    {
      claim: describeClaim(claim).key,
      bytes: String(parseQuantity(size)),
      version: claim.metadata.resourceVersion,
      from,
    },
  ]);
  return written({ revision: revision + 1, baseline, entries: { ...entries, ...Object.fromEntries(added) } });
}

/** Entries for what others have placed or planned, so that those too outlast the binding. */
function adopted(name: string, objects: readonly PersistentVolumeClaim[]): [string, Entry][] {
  return objects.flatMap((object): [string, Entry][] => {
    const { uid, key, pool, target, pending, requested, size } = describeClaim(object);
    if (target === name && pool !== name) return [[uid, { claim: key, bytes: String(size) }]];
    return pool === name && pending && !object.spec.volumeName ? [[uid, { claim: key, bytes: String(requested) }]] : [];
  });
}

/** `claims` are those that are on the pool, or may yet come. */
export function tidyLedger(pool: StoragePool, claims: PersistentVolumeClaim[]): string {
  const { name } = pool.metadata;
  const ledger = ledgerOf(pool);
  const byUid = new Map(claims.map((object) => [object.metadata.uid, describeClaim(object)]));
  const allocatable = allocatableOf(pool);
  const unknown = adopted(name, claims).filter(([uid]) => !(uid in ledger.entries));
  const entries: Ledger['entries'] = {};
  let baseline = BigInt(ledger.baseline);
  for (const [uid, entry] of [...Object.entries(ledger.entries), ...unknown]) {
    const claim = byUid.get(uid);
    const arrived = claim?.pool === name && !claim.pending;
    // The capacity may have fallen before the binding. An idle pool then has no further refresh to wait for.
    const hasFallen = allocatable !== undefined && baseline - allocatable >= BigInt(entry.bytes);
    if (isRefreshedSince(entry, pool) || (arrived && hasFallen))
      baseline = larger(baseline - BigInt(entry.bytes), allocatable ?? 0n);
    else if (claim) entries[uid] = arrived ? { ...entry, arrivedAt: capacityOf(pool) } : entry;
  }
  return written({ ...ledger, baseline: String(baseline), entries });
}
