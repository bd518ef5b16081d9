import type { MessagePort } from 'node:worker_threads';
import { type Clock, sleep } from '../../../kube/Clock.js';
import { type Pruner, fieldsAt, prunerOf, unionOf } from '../../../object/fieldSet.js';
import { type KubeObject, keyOf, sameJson } from '../../../object/json.js';
import { type Watch, scopesOf } from '../../../table/analysis/access.js';
import { fieldsReadBy } from '../../../table/analysis/cachedFields.js';
import type { Bindings } from '../../../table/model.js';
import type { Caches } from '../../cluster/Caches.js';
import type { KindCache } from '../../cluster/KindCache.js';
import { isTooDeep } from '../nesting.js';
import { type CacheUpdate, type Change, HEARTBEAT_MS } from './CacheCopy.js';

/** The thread cannot answer a request while it takes in a message. */
const CHANGES_IN_A_MESSAGE = 500;
/** A Store tells two states of an object apart by it. */
const VERSION = fieldsAt(['metadata', 'resourceVersion']);

interface FedKind {
  /** A change to any other field is not sent. */
  read: Pruner;
  sent: Pruner;
  /** The keys of the objects that a message cannot carry. */
  tooDeep: Set<string>;
}

/** Keeps the admission thread's CacheCopy up to date with the fields that its guards read. */
export class CacheFeed {
  readonly #caches: Caches;
  readonly #port: MessagePort;
  readonly #kinds = new Map<string, FedKind>();
  #changes: Change[] = [];
  #isDue: boolean = false;

  constructor(caches: Caches, readers: readonly Bindings[], port: MessagePort) {
    this.#caches = caches;
    this.#port = port;
    const reads = readers.flatMap(({ reads }) => [...reads.values()]).filter(({ live }) => !live);
    const copies = [...fieldsReadBy(readers)].map(([kind, fields]) => {
      this.#kinds.set(kind, { read: prunerOf(fields), sent: prunerOf(unionOf(fields, VERSION)), tooDeep: new Set() });
      const indexes = reads.flatMap(({ resource, by }) => (resource.kind === kind && by ? by.path : []));
      return { kind, scopes: scopesOf(caches.watches.get(kind) as Watch), indexes };
    });
    this.#post({ copies, changes: [] });
  }

  async run(clock: Clock, signal: AbortSignal): Promise<void> {
    for (const kind of this.#kinds.keys()) {
      for (const { store } of (this.#caches.get(kind) as KindCache).all)
        for (const object of store.all()) this.#note(kind, keyOf(object.metadata), undefined, object);
      this.#caches.onChange(kind, (key, before, after) => this.#note(kind, key, before, after));
    }
    this.#caches.onStatus(() => this.#sendSoon());
    do this.#send();
    while (await sleep(clock, HEARTBEAT_MS, signal));
  }

  #note(kind: string, key: string, before: KubeObject | undefined, after: KubeObject | undefined): void {
    const { read, sent, tooDeep } = this.#kinds.get(kind) as FedKind;
    const [wasTooDeep, now] = [tooDeep.delete(key), read(after)];
    if (isTooDeep(now)) tooDeep.add(key);
    else if (!wasTooDeep && sameJson(read(before), now)) return;
    else if (this.#changes.push([kind, key, sent(after)]) === CHANGES_IN_A_MESSAGE)
      this.#post({ changes: this.#changes.splice(0) });
    this.#sendSoon();
  }

  /** Before the pass whose write made the change goes on, so that a guard is never behind its replica's own writes. */
  #sendSoon(): void {
    if (!this.#isDue) queueMicrotask(() => this.#send());
    this.#isDue = true;
  }

  #send(): void {
    this.#isDue = false;
    const current = [...this.#kinds].flatMap(([kind, { tooDeep }]) =>
      tooDeep.size === 0 && this.#caches.isCurrent(kind) ? kind : [],
    );
    this.#post({ changes: this.#changes.splice(0), current });
  }

  #post(update: CacheUpdate): void {
    this.#port.postMessage(update);
  }
}
