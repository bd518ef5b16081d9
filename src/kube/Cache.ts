import { type WatchSelector, selectorsOf } from '../object/watchSelector.js';
import { type KubeObject, keyOf, nameOfKey } from '../object/json.js';
import type { ApiResource } from '../object/ApiResource.js';
import { messageOf } from '../text/messageOf.js';
import { ApiError, hasCode } from './ApiError.js';
import { type Clock, sleep, systemClock } from './Clock.js';
import { Invalidations } from './Invalidations.js';
import type { KubeClient, WatchEvent } from './KubeClient.js';
import { type ChangeListener, type Keep, Store } from './Store.js';

const FIRST_DELAY_MS = 400;
const MAX_DELAY_MS = 15_000;
const LOOK_FOR_KIND_EVERY_MS = 3000;
/** A watch that lasts this long shows that the server is well again. */
const HEALTHY_AFTER_MS = 5000;
/** The server can accept a watch and then send an error, which comes sooner than this. */
const WORKING_AFTER_MS = 1000;
/** One or two failures are usual when an API server restarts, and the watch then resumes where it was. */
const FAILURES_TOLERATED = 2;

/** Why a cache does not follow the cluster. `code` is the server's status, or 0 if it gave none. */
export interface WatchFailure {
  code: number;
  message: string;
}

/** The server has said no, and would say so to every replica. After a 401 the next try has fresh credentials. */
export function isRefusal(code: number): boolean {
  return code >= 400 && code < 500 && code !== 401 && code !== 429;
}

export interface CachedForm {
  onlyMetadata: boolean;
  keep: Keep;
}

export interface CacheOptions {
  /** `optional`: that the cluster lacks it is no error to report. */
  resource: ApiResource & { optional?: boolean };
  namespace?: string | undefined;
  selector?: WatchSelector | undefined;
  indexes?: Iterable<string>;
  /** Default: whole objects. */
  form?: CachedForm | undefined;
  onChange: ChangeListener;
  onError: (error: unknown) => void;
  /** Called when `synced`, `missing` or `failure` may have changed. */
  onStatus?: () => void;
  /** Called when the first object is invalidated, and when the last is known again. */
  onInvalidations?: () => void;
  clock?: Clock;
}

/** Keeps a Store up to date by listing and watching, through any failure, until it is told to stop. */
export class Cache {
  readonly store: Store;
  readonly invalidations: Invalidations;
  /** The first list is in. */
  synced: boolean = false;
  /** The cluster does not have the kind, and the store is empty. */
  missing: boolean = false;
  /** While this is set the store is out of date, and nobody knows by how much. */
  failure: WatchFailure | undefined;
  readonly #client: KubeClient;
  readonly #options: CacheOptions;
  readonly #clock: Clock;
  /** Those that wait for the next list. */
  readonly #waiting: (() => void)[] = [];
  #round = new AbortController();
  #listed: boolean = false;
  #heardAt: number;
  #failuresInARow: number = 0;

  constructor(client: KubeClient, options: CacheOptions) {
    this.#client = client;
    this.#options = options;
    this.store = new Store(options.indexes ?? [], options.onChange, options.form?.keep);
    this.invalidations = new Invalidations(this.store, (key) => this.#refresh(key), options.onInvalidations);
    this.#clock = options.clock ?? systemClock;
    this.#heardAt = this.#clock.monotonic();
  }

  get selector(): WatchSelector | undefined {
    return this.#options.selector;
  }

  /** The time since the server last gave a list, an event or a bookmark. */
  get stalenessMs(): number {
    return this.#clock.monotonic() - this.#heardAt;
  }

  /** Resolves once a list that began after this call is in. */
  relist(): Promise<void> {
    this.#listed = false;
    this.#round.abort();
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  async run(stop: AbortSignal): Promise<void> {
    stop.addEventListener('abort', () => this.#round.abort());
    let delay = FIRST_DELAY_MS;
    while (!stop.aborted) {
      const { signal } = (this.#round = new AbortController());
      const began = this.#clock.monotonic();
      const atLeast = await this.#listAndWatch(signal).then(
        () => 0,
        (error: unknown) => (signal.aborted ? 0 : this.#recover(error)),
      );
      const healthy =
        atLeast === LOOK_FOR_KIND_EVERY_MS || (this.#clock.monotonic() - began > HEALTHY_AFTER_MS && this.#listed);
      const wait = healthy ? 0 : (delay * (1 + Math.random())) / 2;
      delay = healthy ? FIRST_DELAY_MS : Math.min(delay * 2, MAX_DELAY_MS);
      await sleep(this.#clock, Math.max(wait, atLeast), signal);
    }
  }

  async #listAndWatch(signal: AbortSignal): Promise<void> {
    const { resource, namespace, selector, form } = this.#options;
    const scope = { namespace, signal, onlyMetadata: form?.onlyMetadata, ...selectorsOf(selector) };
    if (!this.#listed) {
      // Each try that fails would otherwise cost two requests.
      const streaming = !this.missing && !this.failure;
      const { items, version } = await this.#client.list(resource, { ...scope, streaming }, (item) =>
        this.store.lean(item),
      );
      signal.throwIfAborted();
      this.#listed = true;
      this.#fill(version, items, false);
    }
    const onEvent = ({ type, object }: WatchEvent): void => {
      const key = type === 'BOOKMARK' ? undefined : keyOf(object.metadata);
      this.#heardAt = this.#clock.monotonic();
      this.store.observe(object.metadata.resourceVersion, key, type === 'DELETED' ? undefined : object);
      this.#recovered();
    };
    // A list alone proves nothing, as the right to watch is granted apart from the right to list.
    let cancelTimer: (() => void) | undefined;
    const onAccepted = (): void => void (cancelTimer = this.#clock.after(WORKING_AFTER_MS, () => this.#recovered()));
    try {
      await this.#client.watch(resource, this.store.position, scope, onEvent, onAccepted);
    } finally {
      cancelTimer?.();
    }
  }

  #fill(version: string, items: readonly KubeObject[], missing: boolean): void {
    Object.assign(this, { synced: true, missing });
    this.store.replace(version, items);
    this.#heardAt = this.#clock.monotonic();
    for (const resolve of this.#waiting.splice(0)) resolve();
    this.#options.onStatus?.();
  }

  #recovered(): void {
    this.#failuresInARow = 0;
    if (!this.failure) return;
    this.failure = undefined;
    this.#options.onStatus?.();
  }

  /** Returns how long to wait at least. */
  #recover(error: unknown): number {
    const { code, retryAfterMs } = error instanceof ApiError ? error : { code: 0, retryAfterMs: 0 };
    // 410: the version is too old. 504: it is too new for this server. 404: the kind is gone.
    if ([404, 410, 504].includes(code)) this.#listed = false;
    if (code === 410) return retryAfterMs;
    if (code !== 404 || !(this.#options.resource.optional || this.missing)) this.#options.onError(error);
    if (code === 404) {
      this.#fill('', [], true);
      this.#recovered();
      return LOOK_FOR_KIND_EVERY_MS;
    }
    if ((this.#failuresInARow += 1) > FAILURES_TOLERATED || isRefusal(code)) {
      // A resumed watch would not say when it has caught up, and a new list does.
      this.#listed = false;
      this.failure = { code, message: messageOf(error) };
      this.#options.onStatus?.();
    }
    return retryAfterMs;
  }

  // A list, not a get: it dates an absence too, and needs no further permission.
  async #refresh(key: string): Promise<void> {
    const { name, namespace } = nameOfKey(key);
    try {
      const { items, version } = await this.#client.list(this.#options.resource, {
        namespace,
        ...selectorsOf({ ...this.#options.selector, name }),
      });
      this.store.learn(version, key, items[0]);
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
    }
  }
}
