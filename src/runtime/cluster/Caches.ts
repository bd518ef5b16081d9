import type { Cache } from '../../kube/Cache.js';
import { type Clock, systemClock } from '../../kube/Clock.js';
import type { KubeClient } from '../../kube/KubeClient.js';
import type { ChangeListener } from '../../kube/Store.js';
import { type Watch, scopesOf } from '../../table/analysis/access.js';
import type { WatchSelector } from '../../object/watchSelector.js';
import { splitPath } from '../../object/json.js';
import { messageOf } from '../../text/messageOf.js';
import type { Logger } from '../observability/log.js';
import type { Metrics } from '../observability/Metrics.js';
import { changeOf, statusTopic, topicsOfChange } from '../../reconcile/wakeups.js';
import type { Wakeups } from '../queue/Wakeups.js';
import { KindCache } from './KindCache.js';

/** The caches of each watched kind, shared by the controllers of a process. Each change wakes whoever read the object. */
export class Caches {
  readonly #caches = new Map<string, KindCache>();
  readonly #listeners = new Map<string, ChangeListener[]>();
  /** Each is called when a cache's status, or whether it has invalidated objects, changes. */
  readonly #statusListeners = new Set<() => void>();

  constructor(
    client: KubeClient,
    readonly watches: ReadonlyMap<string, Watch & { selector?: WatchSelector | undefined }>,
    wakeups: Wakeups,
    log: Logger,
    clock: Clock = systemClock,
  ) {
    const tellListeners = (): void => this.#statusListeners.forEach((listener) => listener());
    for (const [kind, watch] of watches) {
      const indexes = new Map([...watch.indexes].map((path) => [path, splitPath(path)]));
      const onChange: ChangeListener = (key, before, after) => {
        for (const listener of this.#listeners.get(kind) ?? []) listener(key, before, after);
        if (!wakeups.isEmpty)
          wakeups.publish(topicsOfChange(kind, indexes, key, before, after), changeOf(kind, key, after));
      };
      const onError = (error: unknown): void =>
        log.warn({ kind, error: messageOf(error) }, 'cannot list or watch; trying again');
      const onStatus = (cache: Cache): void => {
        if (!this.whyUnusable(kind, true, [cache])) wakeups.publish([statusTopic(kind)], statusTopic(kind));
        tellListeners();
      };
      this.#caches.set(
        kind,
        new KindCache(client, scopesOf(watch), (self) => ({
          ...watch,
          onChange,
          onError,
          onStatus: () => onStatus(self()),
          onInvalidations: tellListeners,
          clock,
        })),
      );
    }
  }

  get(kind: string): KindCache | undefined {
    return this.#caches.get(kind);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([...this.#caches.values()].map((cache) => cache.run(signal)));
  }

  onChange(kind: string, listener: ChangeListener): void {
    this.#listeners.set(kind, [...(this.#listeners.get(kind) ?? []), listener]);
  }

  /** Called whenever `isCurrent` may have changed. */
  onStatus(listener: () => void): void {
    this.#statusListeners.add(listener);
  }

  /** Whether any read of the kind's cache would be answered at once, with nothing asked of the API server first. */
  isCurrent(kind: string): boolean {
    const isKnown = (this.#caches.get(kind) as KindCache).all.every(({ invalidations }) => invalidations.isEmpty);
    return isKnown && !this.whyUnusable(kind, this.watches.get(kind)?.resource.optional === true);
  }

  /** Why the kind's cache must not be read now. With `optional`, a kind that the cluster lacks reads as empty. With `caches`, no others count. */
  whyUnusable(
    kind: string,
    optional: boolean,
    caches: readonly Cache[] = (this.#caches.get(kind) as KindCache).all,
  ): string | undefined {
    const failure = caches.find((cache) => cache.failure)?.failure;
    if (failure) return `cannot watch ${kind}: ${failure.message}`;
    if (!caches.every(({ synced }) => synced)) return `${kind} has not been listed yet`;
    if (optional || !caches.some(({ missing }) => missing)) return undefined;
    const { plural, group } = (this.watches.get(kind) as Watch).resource;
    return `the cluster has no kind ${kind} (${plural}.${group})`;
  }

  /** By kind, why each watch that should be working is not. One that has yet to be answered is not among them. */
  failures(): Map<string, string> {
    const found = new Map<string, string>();
    for (const [kind, { all }] of this.#caches) {
      const answered = all.filter(({ synced, failure }) => synced || failure);
      const why = this.whyUnusable(kind, this.watches.get(kind)?.resource.optional === true, answered);
      if (why) found.set(kind, why);
    }
    return found;
  }

  /** Resolves when a condition on the caches' status holds. */
  until(holds: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => void (holds() && this.#statusListeners.delete(check) && resolve());
      this.#statusListeners.add(check);
      check();
    });
  }

  /** Lists every kind afresh. Each promise resolves when that kind's list is in. */
  relist(): Map<string, Promise<void>> {
    return new Map([...this.#caches].map(([kind, cache]) => [kind, cache.relist()]));
  }

  addGauges(metrics: Metrics): void {
    metrics.gauge(
      'interlock_watch_staleness_seconds',
      'The time since the API server last confirmed a cache.',
      ['kind'],
      () => [...this.#caches].map(([kind, cache]) => [{ kind }, cache.stalenessMs / 1000]),
    );
    metrics.gauge('interlock_watch_failing', '1 while a kind cannot be listed or watched.', ['kind'], () => {
      const failures = this.failures();
      return [...this.#caches.keys()].map((kind) => [{ kind }, Number(failures.has(kind))]);
    });
  }
}
