import type { KubeObject } from '../object/json.js';
import type { Store } from './Store.js';

export interface Invalidation {
  /** The object as it was cached, and as the write would have left it. */
  states: readonly KubeObject[];
  /** The version that the write was conditional on. Once the cache is past it, the write has landed or never will. */
  precondition?: string | undefined;
}

type Entry = Invalidation & { refreshing?: Promise<void> | undefined };

/** The cached objects that one of our writes has changed, or may have, with no reply that says to what. */
export class Invalidations {
  readonly #entries = new Map<string, Entry>();
  readonly #store: Store;
  readonly #refresh: (key: string) => Promise<void>;
  readonly #onChange: (() => void) | undefined;

  /** `refresh` asks the API server, and puts its answer in the store. `onChange` is called when `isEmpty` changes. */
  constructor(store: Store, refresh: (key: string) => Promise<void>, onChange?: () => void) {
    this.#store = store;
    this.#refresh = refresh;
    this.#onChange = onChange;
  }

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  add(key: string, { states, precondition }: Invalidation): void {
    const earlier = this.#entries.get(key);
    // The watch may show the outcome of one write, and not yet that of the other.
    const isComparable = !earlier || earlier.precondition === precondition;
    this.#entries.set(key, {
      states: [...states, ...(earlier?.states.slice(0, states.length) ?? [])],
      precondition: isComparable ? precondition : undefined,
    });
    if (!earlier && this.#entries.size === 1) this.#onChange?.();
  }

  /** Resolves once the objects that a read could find are up to date. Undefined if they already are. */
  refreshFor(couldFind: (object: KubeObject) => boolean): Promise<unknown> | undefined {
    const awaited: Promise<void>[] = [];
    for (const [key, entry] of this.#entries) {
      if (entry.precondition !== undefined && this.#store.hasPassed(key, entry.precondition)) this.#forget(key);
      else if ([this.#store.get(key) ?? [], entry.states].flat().some(couldFind)) awaited.push(this.#ask(key, entry));
      // The watch cannot clear this entry, so it would stay for good. After a failure the next read asks again.
      else if (entry.precondition === undefined) this.#ask(key, entry).catch(() => undefined);
    }
    return awaited.length > 0 ? Promise.all(awaited) : undefined;
  }

  #forget(key: string): void {
    this.#entries.delete(key);
    if (this.isEmpty) this.#onChange?.();
  }

  #ask(key: string, entry: Entry): Promise<void> {
    return (entry.refreshing ??= this.#refresh(key)
      .then(() => void (this.#entries.get(key) === entry && this.#forget(key)))
      .finally(() => (entry.refreshing = undefined)));
  }
}
