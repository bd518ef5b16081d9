// The extender shares its process with the caches and the guards, so what a call may cost is bounded.
export const MIB = 2 ** 20;

/** How much of the full limits a container with this much memory can afford: all from 1 GiB, and a sixteenth at 256 MiB. */
function shareFor(memoryBytes: number): number {
  return Math.min(1, Math.max(1 / 16, (memoryBytes - 256 * MIB) / (768 * MIB)));
}

const SHARE = shareFor(process.constrainedMemory() || Infinity);

/** In full, enough for 5,000 whole nodes. */
export const MAX_CALL_BYTES = Math.floor(256 * SHARE) * MIB;
/** For one whole node, and for all of a call but its whole nodes. Each is parsed in one step. */
export const MAX_PART_BYTES = 8 * MIB;
export const MAX_PART_VALUES = 250_000;
export const MAX_NODES = 100_000;
export const MAX_VOLUMES = 1000;
/** As in Kubernetes. */
export const MAX_NAME_LENGTH = 253;
export const MAX_CALL_MS = 60_000;

/** For all the calls under way. The largest call leaves room for small ones. */
export const MAX_HELD_BYTES = Math.floor(320 * SHARE) * MIB;
/** So that one call with many claims does not crowd out the guards' reads. */
export const MAX_READS_AT_ONCE = 4;

/** A call that gets an HTTP error, with this message. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
