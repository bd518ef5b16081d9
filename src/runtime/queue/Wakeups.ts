/** Told what changed: an object at a version, or a gate. */
export type Waker = (cause: string) => void;

/**
 * Who looked at what. A pass subscribes to each thing as it reads it, so a change wakes exactly the objects whose last
 * decision rested on it, through any chain of reads.
 */
export class Wakeups {
  /** Most topics have one waker, and a Set for each would outweigh the cached objects. */
  readonly #wakers = new Map<string, Waker | Set<Waker>>();
  readonly #topics = new Map<Waker, string[]>();

  get isEmpty(): boolean {
    return this.#wakers.size === 0;
  }

  subscribe(topic: string, waker: Waker): void {
    const known = this.#wakers.get(topic);
    if (known instanceof Set ? known.has(waker) : known === waker) return;
    if (known instanceof Set) known.add(waker);
    else this.#wakers.set(topic, known ? new Set([known, waker]) : waker);
    const topics = this.#topics.get(waker);
    if (topics) topics.push(topic);
    else this.#topics.set(waker, [topic]);
  }

  unsubscribe(waker: Waker): void {
    for (const topic of this.#topics.get(waker) ?? []) {
      const known = this.#wakers.get(topic);
      if (known instanceof Set && known.size > 1) known.delete(waker);
      else this.#wakers.delete(topic);
    }
    this.#topics.delete(waker);
  }

  publish(topics: readonly string[], cause: string): void {
    const woken = new Set<Waker>();
    for (const topic of topics) {
      const known = this.#wakers.get(topic);
      if (known instanceof Set) for (const waker of known) woken.add(waker);
      else if (known) woken.add(known);
    }
    for (const waker of woken) waker(cause);
  }
}
