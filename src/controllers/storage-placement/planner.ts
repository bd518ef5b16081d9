import { constants } from '../../../generated/controllers/storage-placement.js';
import type { PersistentVolume } from '../../../generated/resources/PersistentVolume.js';
import type { PersistentVolumeClaim } from '../../../generated/resources/PersistentVolumeClaim.js';
import type { StoragePool } from '../../../generated/resources/StoragePool.js';
import { bytesOf, describeClaim } from './claims.js';
import { type Budget, type Item, pack } from './packing.js';
import {
  type Candidate,
  DIRECT,
  type Need,
  candidatesOf,
  hasPreferredPeer,
  join,
  roomiest,
  suits,
  typeOf,
} from './selection.js';
import { volumesOnPool } from './volumes.js';

const SEARCH_STEPS = 100_000_000;

export interface Drain {
  source: StoragePool;
  pools: readonly StoragePool[];
  /** Those of every namespace. */
  claims: readonly PersistentVolumeClaim[];
  /** At least those on the source. */
  volumes: readonly PersistentVolume[];
  /** The bound of the search. With 0 there is only worst-fit decreasing. */
  searchSteps?: number;
}

export interface Move {
  volume: string;
  claim: PersistentVolumeClaim;
  /** As the PV gives it. */
  size: string;
  pool: string;
}

export type Plan =
  /** The moves come largest first, and then by the volume's name. */
  { outcome: 'Planned'; moves: Move[] } | { outcome: 'Invalid' | 'NoPlanExists' | 'GaveUp'; reason: string; moves: [] };

type Wish = Need & { move: Omit<Move, 'pool'> };

function whyInvalid(source: StoragePool): string | undefined {
  const type = typeOf(source);
  if (type === undefined) return `it lacks the label ${constants.typeKey}`;
  if (type !== DIRECT) return `its type is "${type}", and only ${DIRECT} pools can be drained`;
  return source.status?.accessibleNodes?.length ? undefined : 'it has no accessible node';
}

/** A pool for each wish, as far as it gets. */
function* worstFit(wishes: readonly Wish[], candidates: Candidate[]): Generator<void, Candidate[]> {
  const chosen: Candidate[] = [];
  for (const wish of wishes) {
    const candidate = roomiest(candidates, wish);
    if (!candidate) break;
    candidate.room -= wish.size;
    join(candidate, wish);
    if (chosen.push(candidate) % 16 === 0) yield;
  }
  return chosen;
}

function* search(
  wishes: readonly Wish[],
  candidates: readonly Candidate[],
  steps: number,
): Generator<void, Candidate[] | 'none' | 'unknown'> {
  const bins = candidates
    .filter((candidate) => wishes.some((wish) => suits(candidate, wish)))
    .sort((a, b) => Number(a.room - b.room) || (a.pool.metadata.name < b.pool.metadata.name ? -1 : 1));
  const itemOf = (wish: Wish, apart: boolean): Item => ({
    size: wish.size,
    bins: bins.flatMap((bin, at) =>
      suits(bin, { ...wish, size: 0n }) && !(apart && hasPreferredPeer(bin, wish)) ? at : [],
    ),
    groups: [wish.required && `required ${wish.required}`, apart && wish.preferred].filter(
      (it) => typeof it === 'string',
    ),
  });
  // Room must be strictly greater than what goes into it.
  const capacities = bins.map(({ room }) => room - 1n);
  const attempt = (apart: boolean, budget: Budget): ReturnType<typeof pack> =>
    pack(
      wishes.map((wish) => itemOf(wish, apart)),
      capacities,
      budget,
    );
  // A plan that keeps preferred peers apart is worth a short search of its own.
  const best = wishes.some(({ preferred }) => preferred) && (yield* attempt(true, { steps: steps / 10 }));
  const packing = Array.isArray(best) ? best : yield* attempt(false, { steps });
  return Array.isArray(packing) ? packing.map((bin) => bins[bin] as Candidate) : packing;
}

/** As `planDrain`, but it yields every few milliseconds. */
export function* planning({
  source,
  pools,
  claims,
  volumes,
  searchSteps = SEARCH_STEPS,
}: Drain): Generator<void, Plan> {
  const { name } = source.metadata;
  const refusal = (outcome: Exclude<Plan['outcome'], 'Planned'>, why: string): Plan => ({
    outcome,
    reason: `cannot drain the StoragePool ${name}: ${why}`,
    moves: [],
  });
  const { found, missing } = volumesOnPool(name, claims, volumes);
  const invalid =
    whyInvalid(source) ?? (missing[0] && `there is no PersistentVolume ${missing[0]}, which a claim on it names`);
  if (invalid) return refusal('Invalid', invalid);

  const wishes = found
    .map(({ claim, volume }): Wish => {
      const size = volume.spec.capacity?.storage ?? '0';
      return {
        ...describeClaim(claim),
        size: bytesOf(size),
        move: { volume: volume.metadata.name, claim, size },
      };
    })
    .sort((a, b) => Number(b.size - a.size) || (a.move.volume < b.move.volume ? -1 : 1));
  const others = pools.filter((pool) => typeOf(pool) === DIRECT && pool.metadata.name !== name);
  const moving = new Set(found.map(({ claim }) => claim.metadata.uid));
  const candidates = (): Candidate[] => candidatesOf(others, source.status?.accessibleNodes ?? [], claims, moving);

  const quick = yield* worstFit(wishes, candidates());
  const stuck = wishes[quick.length]?.move;
  const chosen = stuck ? yield* search(wishes, candidates(), searchSteps) : quick;
  if (Array.isArray(chosen)) {
    const moves = wishes.map(({ move }, at) => ({ ...move, pool: (chosen[at] as Candidate).pool.metadata.name }));
    return { outcome: 'Planned', moves };
  }
  const first = `Largest first, the claim ${stuck && describeClaim(stuck.claim).key} (${stuck?.size}) finds no pool`;
  return chosen === 'none'
    ? refusal('NoPlanExists', `no plan exists. ${first}`)
    : refusal('GaveUp', `the search gave up after ${searchSteps} steps, so a plan may exist. ${first}`);
}

/** A pool for every volume of the source: by worst-fit decreasing if that finds one, and otherwise by an exact search. */
export function planDrain(drain: Drain): Plan {
  const slices = planning(drain);
  for (;;) {
    const { done, value } = slices.next();
    if (done) return value;
  }
}
