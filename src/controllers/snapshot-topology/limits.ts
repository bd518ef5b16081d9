// The extender shares its process with the caches and the guards, so what a call may cost is bounded.
export const MIB = 2 ** 20;

/** Enough for 5,000 whole nodes. */
export const MAX_CALL_BYTES = 256 * MIB;
/** For one whole node, and for all of a call but its whole nodes. Each is parsed in one step. */
export const MAX_PART_BYTES = 8 * MIB;
export const MAX_PART_VALUES = 250_000;
export const MAX_NODES = 100_000;
export const MAX_VOLUMES = 1000;
/** As in Kubernetes. */
export const MAX_NAME_LENGTH = 253;
export const MAX_CALL_MS = 60_000;

/** For all the calls under way. The largest call leaves room for small ones. */
export const MAX_HELD_BYTES = 320 * MIB;
/** The guards' reads use the same connection to the API server. */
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
