// An exact search for a packing, by bin completion: bins are filled one after another, the smallest first.

export interface Item {
  size: bigint;
  /** The bins that may take it if it fits, in ascending order. */
  bins: readonly number[];
  /** No two items of a group share a bin. */
  groups: readonly string[];
}

/** What the search may still do. A step is one look at one item. */
export interface Budget {
  steps: number;
}

/** For each item its bin, or why there is no such list. */
export type Packing = number[] | 'none' | 'unknown';

const STEPS_IN_A_SLICE = 20_000;
const SIZES_TO_TRY = 10;

interface Piece extends Item {
  index: number;
  bit: bigint;
  allowed: ReadonlySet<number>;
  /** Equal for pieces that only their size can tell apart. */
  shape: number;
}

function total(pieces: readonly Piece[]): bigint {
  return pieces.reduce((sum, { size }) => sum + size, 0n);
}

function clashes({ groups }: Piece, others: readonly Piece[]): boolean {
  return groups.length > 0 && others.some((other) => other.groups.some((group) => groups.includes(group)));
}

function runningTotals(pieces: readonly Piece[]): bigint[] {
  const totals = [0n];
  for (const { size } of pieces) totals.push(size + (totals.at(-1) as bigint));
  return totals;
}

/** Whether the bins are too few for the number of the pieces, or for their size given that number. */
function isOverfull(pieces: readonly Piece[], capacities: readonly bigint[]): boolean {
  const [largest, smallest] = [runningTotals(pieces), runningTotals(pieces.toReversed())];
  let [held, places, space] = [0, 0, 0n];
  for (const capacity of capacities) {
    while (held < pieces.length && (smallest[held + 1] as bigint) <= capacity) held += 1;
    const most = largest[held] as bigint;
    places += held;
    space += most < capacity ? most : capacity;
  }
  return places < pieces.length || space < (largest.at(-1) as bigint);
}

/** Counting arguments that the search would be slow to find. They hold for the pieces above any size too. */
function isHopeless(pieces: readonly Piece[], capacities: readonly bigint[], budget: Budget): boolean {
  const members = new Map<string, number>();
  for (const group of pieces.flatMap(({ groups }) => groups)) members.set(group, (members.get(group) ?? 0) + 1);
  if ([...members.values()].some((count) => count > capacities.length)) return true;
  for (let count = pieces.length; count > 0; count -= Math.ceil(pieces.length / SIZES_TO_TRY)) {
    budget.steps -= count + capacities.length;
    if (isOverfull(pieces.slice(0, count), capacities)) return true;
  }
  return false;
}

/**
 * Each way to fill one bin with at least `least`, and so that no piece can be added, or swapped for a larger one of
 * its shape: any packing can be made into one of that kind. Between two ways it may yield undefined, so that its caller can pause.
 */
function* fillings(
  pieces: readonly Piece[],
  bin: number,
  { least, capacity }: { least: bigint; capacity: bigint },
  budget: Budget,
): Generator<Piece[] | undefined, void> {
  const chosen = pieces.filter(({ bins }) => bins.at(-1) === bin);
  const free = pieces.filter(({ allowed, bins }) => allowed.has(bin) && bins.at(-1) !== bin);
  let load = total(chosen);
  if (load > capacity || chosen.some((piece, at) => clashes(piece, chosen.slice(at + 1)))) return;
  const rest = runningTotals(free.toReversed());
  const restFrom = (at: number): bigint => rest[free.length - at] as bigint;
  const fits = (piece: Piece): boolean => load + piece.size <= capacity && !clashes(piece, chosen);
  const taken = free.map(() => false);
  const canImprove = (piece: Piece, index: number): boolean =>
    !taken[index] &&
    (fits(piece) ||
      chosen.some(
        ({ shape, size }) => shape === piece.shape && size < piece.size && load - size + piece.size <= capacity,
      ));

  for (let at = 0; ;) {
    for (; at < free.length && load + restFrom(at) >= least; at += 1) {
      const piece = free[at] as Piece;
      if (!fits(piece)) continue;
      taken[at] = true;
      chosen.push(piece);
      load += piece.size;
    }
    budget.steps -= free.length;
    yield load >= least && !free.some(canImprove) ? chosen : undefined;

    let dropped: Piece;
    do {
      at = taken.lastIndexOf(true, at);
      if (at < 0) return;
      taken[at] = false;
      dropped = chosen.pop() as Piece;
      load -= dropped.size;
      // If it would still fit beside all that follows, no way without it is full.
    } while (dropped.groups.length === 0 && load + restFrom(at) <= capacity);
    while (free[at]?.size === dropped.size && free[at]?.shape === dropped.shape) at += 1;
  }
}

/** The capacities come in ascending order. It yields every so often, and its result depends on nothing but its input. */
export function* pack(items: readonly Item[], capacities: readonly bigint[], budget: Budget): Generator<void, Packing> {
  const shapes = new Map<string, number>();
  const pieces = items
    .map((item, index): Piece => {
      const text = JSON.stringify([item.bins, item.groups]);
      const shape = shapes.get(text) ?? index;
      shapes.set(text, shape);
      return { ...item, index, shape, bit: 1n << BigInt(index), allowed: new Set(item.bins) };
    })
    .sort((a, b) => Number(b.size - a.size) || a.shape - b.shape);
  const isHomeless = ({ bins, size }: Piece): boolean => (capacities[bins.at(-1) ?? -1] ?? -1n) < size;
  if (pieces.some(isHomeless) || isHopeless(pieces, capacities, budget)) return 'none';
  const tried = capacities.map(() => new Set<string>());
  const spaceAfter = capacities.map((_, bin) => capacities.slice(bin + 1).reduce((sum, one) => sum + one, 0n));
  const open = (left: readonly Piece[], bin: number): { left: readonly Piece[]; ways: ReturnType<typeof fillings> } => {
    const limits = { least: total(left) - (spaceAfter[bin] as bigint), capacity: capacities[bin] as bigint };
    return { left, ways: fillings(left, bin, limits, budget) };
  };
  const packing = items.map(() => -1);
  const stack = pieces.length > 0 ? [open(pieces, 0)] : [];
  let pauseAt = budget.steps - STEPS_IN_A_SLICE;
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    if (budget.steps <= 0) return 'unknown';
    if (budget.steps <= pauseAt) {
      pauseAt = budget.steps - STEPS_IN_A_SLICE;
      yield;
    }
    const { done, value: filling } = top.ways.next();
    if (done) stack.pop();
    if (!filling) continue;
    budget.steps -= top.left.length;
    const bin = stack.length - 1;
    const placed = new Set(filling);
    for (const { index } of filling) packing[index] = bin;
    const left = top.left.filter((piece) => !placed.has(piece));
    if (left.length === 0) return packing;
    // As text, since a Set hashes a large bigint by its last 64 bits.
    const key = left.reduce((bits, { bit }) => bits | bit, 0n).toString(32);
    const seen = tried[bin] as Set<string>;
    if (seen.size < seen.add(key).size && !isHopeless(left, capacities.slice(bin + 1), budget))
      stack.push(open(left, bin + 1));
  }
  return pieces.length > 0 ? 'none' : [];
}
