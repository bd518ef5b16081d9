/** Runs the work for one key in the order in which it came, one at a time. */
export class KeyedMutex {
  readonly #latest = new Map<string, Promise<unknown>>();

  async runExclusive<T>(key: string, work: () => Promise<T>): Promise<T> {
    const run = (this.#latest.get(key) ?? Promise.resolve()).then(work, work);
    this.#latest.set(key, run);
    try {
      return await run;
    } finally {
      if (this.#latest.get(key) === run) this.#latest.delete(key);
    }
  }
}
