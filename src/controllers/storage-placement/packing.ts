// An exact search for a packing, by bin completion: bins are filled one after another, the smallest first.

export interface Item {
  size: bigint;
  /** The bins that may take it, in ascending order. */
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

interface Piece extends Item {
  index: number;
  bit: bigint;
  allowed: ReadonlySet<number>;
  /** Equal for pieces that nothing tells apart. */
  shape: string;
}

function total(pieces: readonly Piece[]): bigint {
  return pieces.reduce((sum, { size }) => sum + size, 0n);
}

function clashes({ groups }: Piece, others: readonly Piece[]): boolean {
  return groups.length > 0 && others.some((other) => other.groups.some((group) => groups.includes(group)));
}

/** Counting arguments that the search would be slow to find. The pieces come largest first. */
function isHopeless(pieces: readonly Piece[], capacities: readonly bigint[]): boolean {
  const places = (size: bigint): bigint => capacities.reduce((sum, capacity) => sum + capacity / size, 0n);
  const isCrowded = (group: string): boolean => {
    const members = pieces.filter(({ groups }) => groups.includes(group));
    return new Set(members.flatMap(({ bins }) => bins)).size < members.length;
  };
  return (
    pieces.some(({ bins, size }, larger) => bins.length === 0 || (size > 0n && places(size) <= larger)) ||
    [...new Set(pieces.flatMap(({ groups }) => groups))].some(isCrowded)
  );
}

/**
 * Each way to fill one bin with at least `least`, and so that nothing more fits: a packing stays one if a piece moves
 * to an earlier bin. Between two ways it may yield undefined, so that its caller can pause.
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
  const rest = [0n];
  for (const { size } of free.toReversed()) rest.push(size + (rest.at(-1) as bigint));
  const restFrom = (at: number): bigint => rest[free.length - at] as bigint;
  const fits = (piece: Piece): boolean => load + piece.size <= capacity && !clashes(piece, chosen);
  const taken = free.map(() => false);

  for (let at = 0; ;) {
    for (; at < free.length && load + restFrom(at) >= least; at += 1) {
      const piece = free[at] as Piece;
      if (!fits(piece)) continue;
      taken[at] = true;
      chosen.push(piece);
      load += piece.size;
    }
    budget.steps -= free.length;
    yield load >= least && free.every((piece, index) => taken[index] || !fits(piece)) ? chosen : undefined;

    let dropped: Piece;
    do {
      at = taken.lastIndexOf(true, at);
      if (at < 0) return;
      taken[at] = false;
      dropped = chosen.pop() as Piece;
      load -= dropped.size;
      // If it would still fit beside all that follows, no way without it is full.
    } while (dropped.groups.length === 0 && load + restFrom(at) <= capacity);
    while (free[at]?.shape === dropped.shape) at += 1;
  }
}

/** The capacities come in ascending order. It yields every so often, and its result depends on nothing but its input. */
export function* pack(items: readonly Item[], capacities: readonly bigint[], budget: Budget): Generator<void, Packing> {
  const pieces = items
    .map((item, index): Piece => {
      const shape = JSON.stringify([String(item.size), item.bins, item.groups]);
      return { ...item, index, shape, bit: 1n << BigInt(index), allowed: new Set(item.bins) };
    })
    .sort((a, b) => Number(b.size - a.size) || Number(a.shape > b.shape) - Number(a.shape < b.shape));
  if (isHopeless(pieces, capacities)) return 'none';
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
    if (seen.size < seen.add(key).size) stack.push(open(left, bin + 1));
  }
  return pieces.length > 0 ? 'none' : [];
}
