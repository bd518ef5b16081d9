import type { Query } from '../../engine/pass.js';
import { type Cache, isRefusal } from '../../kube/Cache.js';
import type { KubeClient } from '../../kube/KubeClient.js';
import type { ChangeListener } from '../../kube/Store.js';
import { type Watch, watchesOf } from '../../table/analysis/access.js';
import { type KubeObject, keyOf } from '../../object/json.js';
import type { Controller, Resource } from '../../table/model.js';
import type { Caches } from './Caches.js';
import { readLive } from './readLive.js';
import { matchesQuery } from '../../reconcile/reads.js';
import { statusTopic, topicsOfQuery } from '../../reconcile/wakeups.js';
import type { Waker, Wakeups } from '../queue/Wakeups.js';

/** Answers one controller's queries, from the caches or from the server. */
export class ClusterView {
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
    const failures = this.#needed.flatMap((kind) => this.#caches.get(kind)?.failure ?? []);
    return !this.#worksOffline && failures.some(({ code }) => !isRefusal(code));
  }

  /** The server has listed or refused each of its kinds, so waiting longer would not help. */
  isAnswered(): boolean {
    return [...this.#watches.keys()].every((kind) => {
      const { synced, failure } = this.#caches.get(kind) as Cache;
      return failure ? failure.code > 0 || !this.#needed.includes(kind) : synced;
    });
  }

  /** Resolves when it is usable, and those of these lists that it needs are in. */
  async untilUsable(lists: ReadonlyMap<string, Promise<void>> = new Map()): Promise<void> {
    await Promise.all(this.#needed.flatMap((kind) => lists.get(kind) ?? []));
    await this.#caches.until(() => this.isUsable());
  }

  /** The cache that holds, or would hold, an object of this kind and namespace. */
  cacheFor(resource: Resource, namespace: string | undefined): Cache | undefined {
    const confined = this.#caches.watches.get(resource.kind)?.namespace;
    return confined === undefined || confined === namespace ? this.#caches.get(resource.kind) : undefined;
  }

  onChange(resource: Resource, listener: ChangeListener): void {
    this.#caches.onChange(resource.kind, listener);
  }

  /**
   * Never older than our own last write, and never from a cache whose watch has failed: the read then fails too.
   * With a waker, any later change to the answer calls it, and so does that cache's recovery.
   */
  async read(query: Query, waker?: Waker): Promise<KubeObject[]> {
    const { kind } = query.resource;
    const cache = this.#caches.get(kind);
    if (query.live || !cache) {
      this.subscribe(topicsOfQuery(query), waker);
      return readLive(this.#client, query);
    }
    try {
      const why = this.#worksOffline ? undefined : this.#whyUnusable(kind);
      if (why) throw new Error(why);
      await cache.invalidations.refreshFor((object) => matchesQuery(query, object));
    } catch (error) {
      this.subscribe([statusTopic(kind), ...topicsOfQuery(query)], waker);
      throw error;
    }
    return this.readCached(query, waker);
  }

  readCached(query: Query, waker?: Waker): KubeObject[] {
    this.subscribe(topicsOfQuery(query), waker);
    const { resource, name, keys, namespace, by } = query;
    const { store } = this.#caches.get(resource.kind) as Cache;
    if (name !== undefined) return [store.get(keyOf({ name, namespace })) ?? []].flat();
    if (keys) return keys.map((key) => store.get(key)).filter((object) => object !== undefined);
    const found = by ? store.byIndex(by.path, by.value) : store.all();
    return namespace === undefined ? found : found.filter((object) => object.metadata.namespace === namespace);
  }

  subscribe(topics: readonly string[], waker: Waker | undefined): void {
    if (waker) for (const topic of topics) this.#wakeups.subscribe(topic, waker);
  }

  #whyUnusable(kind: string): string | undefined {
    return this.#caches.whyUnusable(kind, this.#watches.get(kind)?.resource.optional === true);
  }
}
