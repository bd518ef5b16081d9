import type { Query } from '../../engine/pass.js';
import { type Cache, isRefusal } from '../../kube/Cache.js';
import type { KubeClient } from '../../kube/KubeClient.js';
import type { ChangeListener } from '../../kube/Store.js';
import { type Watch, watchesOf } from '../../table/analysis/access.js';
import { type KubeObject, nameOfKey } from '../../object/json.js';
import type { Controller, Resource, WatchNamespaces } from '../../table/model.js';
import type { Caches } from './Caches.js';
import type { KindCache } from './KindCache.js';
import { isOutside, namespacesOfQuery, whyOutside } from '../../reconcile/confinement.js';
import type { WrittenCache } from './writtenThrough.js';
import { readLive } from './readLive.js';
import { matchesQuery } from '../../reconcile/reads.js';
import { statusTopic, topicsOfQuery } from '../../reconcile/wakeups.js';
import type { Waker, Wakeups } from '../queue/Wakeups.js';

/** Answers one controller's queries, from the caches or from the server. */
export class ClusterView {
  readonly watchNamespaces: WatchNamespaces;
  readonly #client: KubeClient;
  readonly #caches: Caches;
  readonly #wakeups: Wakeups;
  /** As if the controller ran alone, so another controller's kind is optional. */
  readonly #watches: ReadonlyMap<string, Watch>;
  /** A gate whose object cannot be read is off, so a kind that only gates read is not among these. */
  readonly #needed: readonly string[];
  /** An agent must keep its host running while the API server is away, so it goes on with what it last saw. */
  readonly #worksOffline: boolean;

  constructor(client: KubeClient, caches: Caches, wakeups: Wakeups, controller?: Controller) {
    this.watchNamespaces = controller?.watchNamespaces;
    this.#client = client;
    this.#caches = caches;
    this.#wakeups = wakeups;
    this.#worksOffline = controller?.agent !== undefined;
    this.#watches = watchesOf(controller ? [controller] : []);
    this.#needed = [...watchesOf(controller ? [{ ...controller, gates: new Map() }] : []).keys()];
  }

  /** A reason for each of its caches that cannot be read, or for those of these kinds. */
  waitsFor(kinds: readonly string[] = [...this.#watches.keys()]): string[] {
    return kinds.filter((kind) => this.#watches.has(kind)).flatMap((kind) => this.#whyUnusable(kind) ?? []);
  }

  /** Every cache that its tables need can be read. */
  isUsable(): boolean {
    return this.#needed.every((kind) => !this.#whyUnusable(kind));
  }

  /** A cache that its tables need has failed in a way that may be this replica's alone. */
  isCutOff(): boolean {
    const failures = this.#needed
      .flatMap((kind) => this.#caches.get(kind)?.all ?? [])
      .flatMap(({ failure }) => failure ?? []);
    return !this.#worksOffline && failures.some(({ code }) => !isRefusal(code));
  }

  /** The server has listed or refused each of its kinds, so waiting longer would not help. */
  isAnswered(): boolean {
    return [...this.#watches.keys()].every((kind) =>
      (this.#caches.get(kind) as KindCache).all.every(({ synced, failure }) =>
        failure ? failure.code > 0 || !this.#needed.includes(kind) : synced,
      ),
    );
  }

  /** Resolves when it is usable, and those of these lists that it needs are in. */
  async untilUsable(lists: ReadonlyMap<string, Promise<void>> = new Map()): Promise<void> {
    await Promise.all(this.#needed.flatMap((kind) => lists.get(kind) ?? []));
    await this.#caches.until(() => this.isUsable());
  }

  /** What is to learn of a write of this kind in this namespace. */
  cacheFor(resource: Resource, namespace: string | undefined): WrittenCache | undefined {
    return this.#caches.get(resource.kind)?.for(namespace);
  }

  /** A namespace that is cached only for a read is left out. */
  onChange(resource: Resource, listener: ChangeListener): void {
    this.#caches.onChange(resource.kind, (key, before, after) => {
      if (!isOutside(nameOfKey(key).namespace, this.watchNamespaces)) listener(key, before, after);
    });
  }

  /**
   * Never older than our own last write, and never from a cache whose watch has failed: the read then fails too.
   * With a waker, any later change to the answer calls it, and so does that cache's recovery.
   */
  async read(query: Query, waker?: Waker): Promise<KubeObject[]> {
    const { kind } = query.resource;
    const [ofKind, namespaces] = [this.#caches.get(kind), this.#namespacesOf(query)];
    if (query.live || !ofKind?.covers(query, namespaces, this.watchNamespaces !== undefined)) {
      this.subscribe(topicsOfQuery(query), waker);
      return readLive(this.#client, query, this.watchNamespaces);
    }
    try {
      const caches = ofKind.in(query, namespaces);
      const why = this.#worksOffline ? undefined : this.#whyUnusable(kind, caches);
      if (why) throw new Error(why);
      // Of an object that a write may have brought into the selector, the indexed field is not known.
      const widest = ofKind.isFiltered ? { ...query, by: undefined } : query;
      const couldFind = (object: KubeObject): boolean => matchesQuery(widest, object);
      const refreshing = caches.flatMap(({ invalidations }) => invalidations.refreshFor(couldFind) ?? []);
      await (refreshing.length > 1 ? Promise.all(refreshing) : refreshing[0]);
    } catch (error) {
      this.subscribe([statusTopic(kind), ...topicsOfQuery(query)], waker);
      throw error;
    }
    return this.readCached(query, waker);
  }

  readCached(query: Query, waker?: Waker): KubeObject[] {
    this.subscribe(topicsOfQuery(query), waker);
    return (this.#caches.get(query.resource.kind) as KindCache).find(query, this.#namespacesOf(query));
  }

  subscribe(topics: readonly string[], waker: Waker | undefined): void {
    if (waker) for (const topic of topics) this.#wakeups.subscribe(topic, waker);
  }

  /** Throws for a query that looks outside, where the caches would show nothing. */
  #namespacesOf(query: Query): readonly (string | undefined)[] {
    const why = whyOutside(query, this.watchNamespaces);
    if (why) throw new Error(why);
    return namespacesOfQuery(query, this.watchNamespaces);
  }

  #whyUnusable(kind: string, caches?: readonly Cache[]): string | undefined {
    return this.#caches.whyUnusable(kind, this.#watches.get(kind)?.resource.optional === true, caches);
  }
}
