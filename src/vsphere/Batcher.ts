import { setTimeout as sleep } from 'node:timers/promises';

const GATHER_MS = 10;
/** Well under the size at which vCenter starts to answer in pages. */
const MAX_KEYS = 50;
/** After this, those who share a request each ask alone, so a dead connection does not hold them all. */
const SHARED_TIMEOUT_MS = 10_000;

/** What the server says about each key that it knows. */
type Read<T> = (keys: readonly string[], signal: AbortSignal) => Promise<ReadonlyMap<string, T>>;

interface Batch<T> {
  keys: string[];
  answers: Promise<ReadonlyMap<string, T>>;
}

/**
 * Merges reads of one kind into one request while callers overlap. A caller that has the server to itself never waits.
 * Nobody joins a request that has been sent, so no answer is older than its question.
 */
export class Batcher<T> {
  readonly #read: Read<T>;
  #gathering: Batch<T> | undefined;
  #underWay: number = 0;
  #lastWasShared: boolean = false;

  constructor(read: Read<T>) {
    this.#read = read;
  }

  async ask(key: string, signal: AbortSignal): Promise<T | undefined> {
    if (!this.#gathering && this.#underWay === 0 && !this.#lastWasShared)
      return (await this.#send([key], signal)).get(key);
    if (!this.#gathering || this.#gathering.keys.length === MAX_KEYS) this.#gathering = this.#gather(signal);
    const { keys, answers } = this.#gathering;
    keys.push(key);
    try {
      return (await answers).get(key);
    } catch (error) {
      if (keys.length === 1) throw error;
      // The fault may be about another caller's key.
      return (await this.#read([key], signal)).get(key);
    }
  }

  #gather(signal: AbortSignal): Batch<T> {
    const keys: string[] = [];
    const answers = sleep(GATHER_MS).then(() => {
      if (this.#gathering?.keys === keys) this.#gathering = undefined;
      this.#lastWasShared = keys.length > 1;
      return keys.length > 1 ? this.#sendShared(keys) : this.#send(keys, signal);
    });
    return { keys, answers };
  }

  #sendShared(keys: readonly string[]): Promise<ReadonlyMap<string, T>> {
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), SHARED_TIMEOUT_MS).unref();
    return this.#send([...new Set(keys)], limit.signal).finally(() => clearTimeout(timer));
  }

  async #send(keys: readonly string[], signal: AbortSignal): Promise<ReadonlyMap<string, T>> {
    this.#underWay += 1;
    try {
      return await this.#read(keys, signal);
    } finally {
      this.#underWay -= 1;
    }
  }
}
