import { type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Query } from '../../../engine/pass.js';
import { type Clock, sleep } from '../../../kube/Clock.js';
import { Store } from '../../../kube/Store.js';
import type { KubeObject } from '../../../object/json.js';
import { shareWith } from '../../../object/shareWith.js';
import { namespacesOfQuery, whyOutside } from '../../../reconcile/confinement.js';
import type { WatchScope } from '../../../table/analysis/access.js';
import type { WatchNamespaces } from '../../../table/model.js';
import { ScopedStores } from '../../cluster/ScopedStores.js';

const CATCH_UP_EVERY_MS = 200;
export const HEARTBEAT_MS = 1000;
/** While the main thread is stuck, the copy misses every change, and a failed watch too. */
const TRUSTED_FOR_MS = 3 * HEARTBEAT_MS;

/** With no object it is a deletion. */
export type Change = [kind: string, key: string, object: KubeObject | undefined];

export interface CacheUpdate {
  /** In the first one. */
  copies?: readonly { kind: string; scopes: readonly WatchScope[]; indexes: readonly string[] }[];
  changes: readonly Change[];
  /** The kinds that may be read now. Absent while more changes follow, which belong with these. */
  current?: readonly string[];
}

function emptyStore(indexes: readonly string[]): Store {
  let last: KubeObject | undefined;
  const keep = (object: KubeObject): KubeObject => (shareWith(object, last), (last = object));
  return new Store(indexes, () => undefined, keep);
}

/** The admission thread's copy of the caches, as a CacheFeed sends it. It watches nothing itself. */
export class CacheCopy {
  readonly #port: MessagePort;
  readonly #clock: Clock;
  readonly #kinds = new Map<string, ScopedStores<{ store: Store }>>();
  #current: readonly string[] | undefined;
  #heardAt: number = 0;

  constructor(port: MessagePort, clock: Clock) {
    this.#port = port;
    this.#clock = clock;
  }

  /** A listener would be called for each change, which costs several times as much as taking them in together. */
  async run(): Promise<void> {
    while (await sleep(this.#clock, CATCH_UP_EVERY_MS)) this.catchUp();
  }

  /** Takes in all that has been sent. False if the copy is incomplete, or nothing has been heard for too long. */
  catchUp(): boolean {
    for (let next; (next = receiveMessageOnPort(this.#port));) this.#apply(next.message as CacheUpdate);
    return this.#current !== undefined && this.#clock.monotonic() - this.#heardAt < TRUSTED_FOR_MS;
  }

  /** Undefined if only the main thread can answer. */
  read(query: Query, watched: WatchNamespaces): KubeObject[] | undefined {
    const { kind } = query.resource;
    if (query.live || !this.#current?.includes(kind) || whyOutside(query, watched)) return undefined;
    const [stores, namespaces] = [this.#kinds.get(kind), namespacesOfQuery(query, watched)];
    return stores?.covers(query, namespaces, watched !== undefined) ? stores.find(query, namespaces) : undefined;
  }

  #apply({ copies = [], changes, current }: CacheUpdate): void {
    for (const { kind, scopes, indexes } of copies)
      this.#kinds.set(kind, new ScopedStores(scopes, () => ({ store: emptyStore(indexes) })));
    for (const [kind, key, object] of changes) this.#kinds.get(kind)?.partFor(key)?.store.observe('', key, object);
    this.#current = current;
    this.#heardAt = this.#clock.monotonic();
  }
}
