/** Told what changed: an object at a version, or a gate. */
export type Waker = (cause: string) => void;

/**
 * Who looked at what. A pass subscribes to each thing as it reads it, so a change wakes exactly the objects whose last
 * decision rested on it, through any chain of reads.
 */
export class Wakeups {
  readonly #wakers = new Map<string, Set<Waker>>();
  readonly #topics = new Map<Waker, Set<string>>();

  subscribe(topic: string, waker: Waker): void {
    this.#wakers.set(topic, (this.#wakers.get(topic) ?? new Set<Waker>()).add(waker));
    this.#topics.set(waker, (this.#topics.get(waker) ?? new Set<string>()).add(topic));
  }

  unsubscribe(waker: Waker): void {
    for (const topic of this.#topics.get(waker) ?? []) {
      const wakers = this.#wakers.get(topic);
      if (wakers?.delete(waker) && wakers.size === 0) this.#wakers.delete(topic);
    }
    this.#topics.delete(waker);
  }

  publish(topics: readonly string[], cause: string): void {
    for (const waker of new Set(topics.flatMap((topic) => [...(this.#wakers.get(topic) ?? [])]))) waker(cause);
  }
}
