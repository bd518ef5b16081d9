import { setTimeout as sleep } from 'node:timers/promises';
import { keyOf, nameOfKey } from '../table/json.js';
import type { ApiResource } from '../table/model.js';
import { ApiError, hasCode } from './ApiError.js';
import type { KubeClient } from './KubeClient.js';
import { type ChangeListener, Store } from './Store.js';

const FIRST_DELAY_MS = 400;
const MAX_DELAY_MS = 15_000;
const LOOK_FOR_KIND_EVERY_MS = 3000;
/** A watch that lasts this long shows that the server is well again. */
const HEALTHY_AFTER_MS = 5000;

export interface CacheOptions {
  resource: ApiResource & { optional?: boolean };
  namespace?: string | undefined;
  indexes?: Iterable<string>;
  onChange: ChangeListener;
  onError: (error: unknown) => void;
}

/** Keeps a Store up to date by listing and watching, through any failure, until it is told to stop. */
export class Cache {
  readonly store: Store;
  /** Resolves once the first list is in. */
  readonly synced: Promise<void>;
  /** Resolves once the first list is in or has failed. */
  readonly tried: Promise<void>;
  readonly #client: KubeClient;
  readonly #options: CacheOptions;
  /** Keys that are known or feared to have changed since the cached version. */
  readonly #doubts = new Map<string, { version: string | undefined; check?: Promise<void> | undefined }>();
  #markSynced!: () => void;
  #markTried!: () => void;

  constructor(client: KubeClient, options: CacheOptions) {
    this.#client = client;
    this.#options = options;
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
    this.tried = Promise.race([this.synced, new Promise<void>((resolve) => (this.#markTried = resolve))]);
    this.store = new Store(options.indexes ?? [], options.onChange);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { resource, namespace, onError } = this.#options;
    let listed = false;
    let delay = FIRST_DELAY_MS;
    while (!signal.aborted) {
      const began = performance.now();
      let atLeast = 0;
      try {
        if (!listed) {
          const { items, version } = await this.#client.list(resource, { namespace, signal });
          this.store.replace(version, items);
          this.#markSynced();
          listed = true;
        }
        await this.#client.watch(resource, this.store.position, { namespace, signal }, ({ type, object }) => {
          const key = type === 'BOOKMARK' ? undefined : keyOf(object.metadata);
          this.store.observe(object.metadata.resourceVersion, key, type === 'DELETED' ? undefined : object);
        });
      } catch (error) {
        if (signal.aborted) return;
        this.#markTried();
        // 410: the version is too old. 504: it is too new for this server. 404: the kind is gone.
        if ([404, 410, 504].some((code) => hasCode(error, code))) listed = false;
        if (hasCode(error, 404) && resource.optional) {
          this.store.replace('', []);
          this.#markSynced();
          [atLeast, delay] = [LOOK_FOR_KIND_EVERY_MS, FIRST_DELAY_MS];
        } else if (!hasCode(error, 410)) onError(error);
        if (error instanceof ApiError) atLeast = Math.max(atLeast, error.retryAfterMs);
      }
      const healthy = performance.now() - began > HEALTHY_AFTER_MS && listed;
      const wait = healthy ? 0 : (delay * (1 + Math.random())) / 2;
      delay = healthy ? FIRST_DELAY_MS : Math.min(delay * 2, MAX_DELAY_MS);
      await sleep(Math.max(wait, atLeast), undefined, { signal }).catch(() => undefined);
    }
  }

  /** The object may have changed since `version` (undefined: since it was absent), in a way that no reply told us. */
  doubt(key: string, version: string | undefined): void {
    this.#doubts.set(key, { version });
  }

  /** Asks the server about each doubted object that the watch has not updated since. Undefined if there is none. */
  resolveDoubts(): Promise<unknown> | undefined {
    for (const [key, doubt] of this.#doubts) {
      if (this.store.get(key)?.metadata.resourceVersion !== doubt.version) this.#doubts.delete(key);
      else {
        doubt.check ??= this.#refresh(key)
          .then(() => void (this.#doubts.get(key) === doubt && this.#doubts.delete(key)))
          .finally(() => (doubt.check = undefined));
      }
    }
    return this.#doubts.size > 0
      ? Promise.all([...this.#doubts.values()].flatMap(({ check }) => check ?? []))
      : undefined;
  }

  // A list, not a get: it dates an absence too, and needs no further permission.
  async #refresh(key: string): Promise<void> {
    const { name, namespace } = nameOfKey(key);
    const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
    try {
      const { items, version } = await this.#client.list(this.#options.resource, { namespace, fieldSelector });
      this.store.learn(version, key, items[0]);
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
    }
  }
}
