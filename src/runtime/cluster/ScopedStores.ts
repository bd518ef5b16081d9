import type { Query } from '../../engine/pass.js';
import type { Store } from '../../kube/Store.js';
import { type KubeObject, keyOf, nameOfKey } from '../../object/json.js';
import type { WatchScope } from '../../table/analysis/access.js';

type Namespaces = readonly (string | undefined)[];

/** One kind's objects, in one part for the cluster, or in one for each namespace or name, as a watch cannot span several. */
export class ScopedStores<TPart extends { store: Store }> {
  readonly all: readonly TPart[];
  protected readonly isByName: boolean;
  /** By the key of the object if the watches go by name, and otherwise by namespace. */
  readonly #parts: ReadonlyMap<string | undefined, TPart>;
  #joined: { parts: KubeObject[][]; objects: KubeObject[] } | undefined;

  constructor(scopes: readonly WatchScope[], partOf: (scope: WatchScope) => TPart) {
    const parts = scopes.map((scope): [string | undefined, TPart] => {
      const { namespace, selector } = scope;
      return [selector?.name === undefined ? namespace : keyOf({ namespace, name: selector.name }), partOf(scope)];
    });
    this.#parts = new Map(parts);
    this.all = parts.map(([, part]) => part);
    this.isByName = scopes.every(({ selector }) => selector?.name !== undefined);
  }

  /** Whether some watch looks wherever this query does. */
  covers(query: Query, namespaces: Namespaces, isConfined: boolean): boolean {
    if (this.isByName) return keysOf(query)?.every((key) => this.partFor(key)) ?? false;
    return !isConfined || namespaces.every((namespace) => this.partIn(namespace));
  }

  /** The parts that a query of these namespaces rests on. */
  in(query: Query, namespaces: Namespaces): readonly TPart[] {
    if (this.all.length === 1) return this.all;
    const parts = this.isByName
      ? (keysOf(query) ?? []).map((key) => this.partFor(key))
      : namespaces.map((namespace) => this.partIn(namespace));
    return [...new Set(parts.filter((part) => part !== undefined))];
  }

  find(query: Query, namespaces: Namespaces): KubeObject[] {
    const { namespace, by } = query;
    const parts = this.in(query, namespaces);
    const named = keysOf(query);
    if (named) return named.flatMap((key) => parts.flatMap(({ store }) => store.get(key) ?? []));
    const found = by ? parts.flatMap(({ store }) => store.byIndex(by.path, by.value)) : this.#objectsOf(parts);
    return namespace === undefined ? found : found.filter((object) => object.metadata.namespace === namespace);
  }

  /** The part that would hold the object with this key. */
  partFor(key: string): TPart | undefined {
    const { name, namespace } = nameOfKey(key);
    return this.isByName ? (this.#parts.get(key) ?? this.#parts.get(name)) : this.partIn(namespace);
  }

  protected partIn(namespace: string | undefined): TPart | undefined {
    return this.#parts.get(namespace) ?? this.#parts.get(undefined);
  }

  /** As from a Store, the same array until something changes. */
  #objectsOf(holders: readonly TPart[]): KubeObject[] {
    const parts = holders.map(({ store }) => store.all());
    if (parts.length < 2) return parts[0] ?? [];
    const last = this.#joined;
    if (last?.parts.length === parts.length && parts.every((part, at) => part === last.parts[at])) return last.objects;
    return (this.#joined = { parts, objects: parts.flat() }).objects;
  }
}

/** Undefined for a query of a list. */
function keysOf({ name, namespace, keys }: Query): readonly string[] | undefined {
  return name === undefined ? keys : [keyOf({ name, namespace })];
}
