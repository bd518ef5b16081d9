import type { Query } from '../engine/pass.js';
import { Cache } from '../kube/Cache.js';
import type { KubeClient } from '../kube/KubeClient.js';
import type { ChangeListener } from '../kube/Store.js';
import type { Watch } from '../table/access.js';
import type { Sight } from '../table/agent.js';
import { type KubeObject, keyOf, nameOfKey, splitPath, stringsAt } from '../table/json.js';
import type { Resource } from '../table/model.js';
import { messageOf } from '../table/problem.js';
import type { Logger } from './log.js';
import { readLive } from './readLive.js';
import type { Waker, Wakeups } from './Wakeups.js';

/** Names one state of one object, so that a pass can tell its own writes from other changes. */
export function changeOf(kind: string, key: string, object: KubeObject | undefined): string {
  return `${kind} ${key} ${object?.metadata.resourceVersion ?? 'gone'}`;
}

/** Answers the engine's queries, from one cache a kind or from the server. */
export class ClusterView {
  readonly #client: KubeClient;
  readonly #wakeups: Wakeups;
  readonly #caches = new Map<string, Cache>();
  readonly #watches: ReadonlyMap<string, Watch>;
  readonly #listeners = new Map<string, ChangeListener[]>();
  #needed: ReadonlySet<string> = new Set();

  constructor(
    client: KubeClient,
    watches: ReadonlyMap<string, Watch & { sight?: Sight | undefined }>,
    wakeups: Wakeups,
    log: Logger,
  ) {
    this.#client = client;
    this.#wakeups = wakeups;
    this.#watches = watches;
    for (const [kind, watch] of watches) {
      const indexes = new Map([...watch.indexes].map((path) => [path, splitPath(path)]));
      const onChange: ChangeListener = (key, before, after) => this.#changed(kind, indexes, key, before, after);
      const onError = (error: unknown): void =>
        log.warn({ kind, error: messageOf(error) }, 'cannot list or watch; trying again');
      this.#caches.set(kind, new Cache(client, { ...watch, onChange, onError }));
    }
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([...this.#caches.values()].map((cache) => cache.run(signal)));
  }

  /** Resolves when the needed kinds are listed, and the others have been tried. */
  async synced(needed: ReadonlySet<string>): Promise<void> {
    this.#needed = needed;
    await Promise.all([...this.#caches].map(([kind, cache]) => (needed.has(kind) ? cache.synced : cache.tried)));
  }

  /** Resolves when the needed kinds have been listed afresh. */
  async relist(): Promise<void> {
    await Promise.all([...this.#caches].filter(([kind]) => this.#needed.has(kind)).map(([, cache]) => cache.relist()));
  }

  staleness(): [kind: string, ms: number][] {
    return [...this.#caches].map(([kind, cache]) => [kind, cache.stalenessMs]);
  }

  /** The cache that holds, or would hold, an object of this kind and namespace. */
  cacheFor(resource: Resource, namespace: string | undefined): Cache | undefined {
    const confined = this.#watches.get(resource.kind)?.namespace;
    return confined === undefined || confined === namespace ? this.#caches.get(resource.kind) : undefined;
  }

  onChange(resource: Resource, listener: ChangeListener): void {
    this.#listeners.set(resource.kind, [...(this.#listeners.get(resource.kind) ?? []), listener]);
  }

  /** Never older than our own last write. With a waker, any later change to the answer calls it. */
  async read(query: Query, waker?: Waker): Promise<KubeObject[]> {
    const cache = this.#caches.get(query.resource.kind);
    if (query.live || !cache) {
      this.#subscribe(query, waker);
      return readLive(this.#client, query);
    }
    await cache.resolveDoubts();
    return this.readCached(query, waker);
  }

  readCached(query: Query, waker?: Waker): KubeObject[] {
    this.#subscribe(query, waker);
    const { resource, name, keys, namespace, by } = query;
    const { store } = this.#caches.get(resource.kind) as Cache;
    if (name !== undefined) return [store.get(keyOf({ name, namespace })) ?? []].flat();
    if (keys) return keys.map((key) => store.get(key)).filter((object) => object !== undefined);
    const found = by ? store.byIndex(by.path, by.value) : store.all();
    return namespace === undefined ? found : found.filter((object) => object.metadata.namespace === namespace);
  }

  #subscribe({ resource: { kind }, name, keys, namespace, by, presenceOnly }: Query, waker: Waker | undefined): void {
    if (!waker) return;
    const named = name === undefined ? keys : [keyOf({ name, namespace })];
    const topics = named?.map((key) => objectTopic(kind, key, presenceOnly)) ?? [listTopic(kind, namespace, by)];
    for (const topic of topics) this.#wakeups.subscribe(topic, waker);
  }

  #changed(
    kind: string,
    indexes: ReadonlyMap<string, readonly string[]>,
    key: string,
    before: KubeObject | undefined,
    after: KubeObject | undefined,
  ): void {
    for (const listener of this.#listeners.get(kind) ?? []) listener(key, before, after);
    if (this.#wakeups.isEmpty) return;
    const indexed = [...indexes].flatMap(([path, parts]) => {
      const values = [...new Set([...stringsAt(before, parts), ...stringsAt(after, parts)])];
      return (values.length > 0 ? [...values, undefined] : []).map((value) => ({ path, value }));
    });
    const lists = [undefined, ...indexed].flatMap((by) => [
      listTopic(kind, undefined, by),
      listTopic(kind, nameOfKey(key).namespace, by),
    ]);
    const presence = before?.metadata.uid === after?.metadata.uid ? [] : [objectTopic(kind, key, true)];
    this.#wakeups.publish([objectTopic(kind, key), ...presence, ...lists], changeOf(kind, key, after));
  }
}

function objectTopic(kind: string, key: string, presenceOnly: boolean = false): string {
  return `${kind}${presenceOnly ? '?' : ''} ${key}`;
}

function listTopic(kind: string, namespace: string | undefined, by: Query['by']): string {
  return `${kind}s ${namespace ?? ''} ${by ? `${by.path}=${by.value ?? ''}` : ''}`;
}
