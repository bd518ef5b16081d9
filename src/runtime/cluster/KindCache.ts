import { Cache, type CacheOptions, type WatchFailure } from '../../kube/Cache.js';
import type { KubeClient } from '../../kube/KubeClient.js';
import type { WatchScope } from '../../table/analysis/access.js';
import { ScopedStores } from './ScopedStores.js';
import { type WrittenCache, writtenThrough } from './writtenThrough.js';

/** One kind's caches, one for each of its watches. */
export class KindCache extends ScopedStores<Cache> {
  /** Whether its watches go by labels or fields, so that it lacks some objects that a query would find. */
  readonly isFiltered: boolean;
  readonly #written: WrittenCache | undefined;

  constructor(client: KubeClient, scopes: readonly WatchScope[], optionsFor: (self: () => Cache) => CacheOptions) {
    super(scopes, ({ namespace, selector }) => {
      const options = optionsFor(() => cache);
      const cache: Cache = new Cache(client, { ...options, namespace, selector: selector ?? options.selector });
      return cache;
    });
    this.isFiltered = !this.isByName && scopes.some(({ selector }) => selector);
    const isWhole = this.all.every(({ selector }) => !selector);
    this.#written = isWhole ? undefined : writtenThrough((key) => this.partFor(key));
  }

  get failure(): WatchFailure | undefined {
    return this.all.find(({ failure }) => failure)?.failure;
  }

  get stalenessMs(): number {
    return Math.max(0, ...this.all.map(({ stalenessMs }) => stalenessMs));
  }

  /** What is to learn of a write in this namespace. */
  for(namespace: string | undefined): WrittenCache | undefined {
    return this.#written ?? this.partIn(namespace);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.all.map((cache) => cache.run(signal)));
  }

  async relist(): Promise<void> {
    await Promise.all(this.all.map((cache) => cache.relist()));
  }
}
