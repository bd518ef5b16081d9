// The real API server that all runs share, and one namespace of it.
import { EventEmitter, once } from 'node:events';
import { ControlPlane } from '../../src/dev/ControlPlane.js';
import { waitFor } from '../../src/dev/waitFor.js';
import type { KubeClient, WatchEvent } from '../../src/kube/KubeClient.js';
import type { KubeObject } from '../../src/object/json.js';
import { crdOf } from '../../src/synth/crd.js';
import { CRDS, NAMESPACES, scratchFolder } from '../support/cluster.js';
import { compile } from './project.js';
import { WIDGET } from './tables.js';

export const KINDS = {
  Widget: { apiVersion: 'example.com/v1', kind: 'Widget', plural: 'widgets', namespaced: true },
  ConfigMap: { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true },
};

/** It has no controller manager, so nothing changes unless a schedule says so. */
export class Server {
  readonly #scratch = scratchFolder();
  readonly #plane = new ControlPlane({
    binaries: process.env.INTERLOCK_BINARIES,
    dir: this.#scratch.path,
    onCrash: (error) => console.error(error),
  });
  readonly #namespaces = new Map<string, Namespace>();
  readonly #stopping = new AbortController();
  readonly #watches: Promise<void>[] = [];
  #made = 0;

  async start() {
    await this.#plane.start();
    const { client } = this.#plane;
    await client.create(CRDS, crdOf(compile(WIDGET).resources.get('Widget').declaration));
    for (const resource of Object.values(KINDS)) {
      const { version } = await waitFor(resource.plural, () => client.list(resource));
      this.#watches.push(this.#follow(resource, version));
    }
  }

  async inNewNamespace<T>(work: (namespace: Namespace) => Promise<T>) {
    const namespace = new Namespace(`run-${(this.#made += 1)}`, this.#plane.client);
    await this.#plane.client.create(NAMESPACES, { metadata: { name: namespace.name } });
    this.#namespaces.set(namespace.name, namespace);
    return work(namespace).finally(() => this.#namespaces.delete(namespace.name));
  }

  async stop() {
    this.#stopping.abort();
    await Promise.all(this.#watches);
    await this.#plane.stop();
    this.#scratch.remove();
  }

  async #follow(resource: (typeof KINDS)['Widget'], version: string) {
    const { signal } = this.#stopping;
    const onEvent = (event: WatchEvent) => {
      version = event.object.metadata.resourceVersion;
      if (event.type !== 'BOOKMARK') this.#namespaces.get(event.object.metadata.namespace)?.record(event);
    };
    while (!signal.aborted) {
      await this.#plane.client.watch(resource, version, { signal }, onEvent).catch((error) => {
        // A kind that has only just been installed asks for patience.
        if (!signal.aborted && !error.turnedAway) throw error;
      });
    }
  }
}

export class Namespace {
  /** As the server sent them. */
  readonly events: WatchEvent[] = [];
  readonly #objects = new Map<string, KubeObject>();
  readonly #arrivals = new EventEmitter();

  constructor(
    readonly name: string,
    readonly client: KubeClient,
  ) {}

  get objects() {
    return [...this.#objects.values()];
  }

  get(kind: string, name: string) {
    return this.#objects.get(`${kind} ${name}`);
  }

  record(event: WatchEvent) {
    const key = `${event.object.kind} ${event.object.metadata.name}`;
    if (event.type === 'DELETED') this.#objects.delete(key);
    else this.#objects.set(key, event.object);
    this.events.push(event);
    this.#arrivals.emit('event');
  }

  /** Gives the reply to a write, once the watch has shown all that it did. */
  async caughtUp(kind: string, name: string, writing: Promise<unknown>, deletes: boolean) {
    const reply = (await writing) as KubeObject;
    const isShown = ({ metadata }: Partial<KubeObject> = {}) => {
      if (deletes) return !metadata || metadata.deletionTimestamp;
      const { deletionTimestamp, finalizers, resourceVersion } = reply.metadata;
      return deletionTimestamp && !finalizers?.length ? !metadata : metadata?.resourceVersion === resourceVersion;
    };
    while (!isShown(this.get(kind, name))) await once(this.#arrivals, 'event');
    return reply;
  }
}
