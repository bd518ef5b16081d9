import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { type Cluster, EVENTS, startCluster } from '../support/cluster.js';
import type { Exchange } from '../support/Interceptor.js';
import { Transfer } from './Transfer.js';

/** The controller as a process under its generated RBAC, and an observer of every state that the cluster goes through. */
export class Rig {
  cluster: Cluster;
  readonly violations: string[] = [];
  /** The PVs and contents whose owner means them to go, or that a test tampers with. */
  readonly exempt = new Set<string>();
  readonly #watching = new AbortController();

  get api() {
    return this.cluster.api;
  }

  get client() {
    return this.cluster.client;
  }

  async start(controllers: string[]) {
    this.cluster = await startCluster(undefined, controllers);
    this.api.onRequest = async (exchange) => this.#checkRequest(exchange);
    await this.#observe('PersistentVolume', (volumes) =>
      volumes
        .filter(
          ({ spec, status }) =>
            !spec.claimRef || (status.phase === 'Released' && spec.persistentVolumeReclaimPolicy !== 'Retain'),
        )
        .map(({ metadata }) => [metadata.name, 'is free, or eligible for deletion']),
    );
    await this.#observe('PersistentVolumeClaim', (claims) =>
      sharing(claims, ({ spec }) => spec.volumeName).map(({ spec }) => [spec.volumeName, 'is named by two claims']),
    );
    await this.#observe('VolumeSnapshotContent', (contents) =>
      sharing(contents, ({ spec, status }) => spec.source.snapshotHandle ?? status?.snapshotHandle)
        .filter(({ spec }) => spec.deletionPolicy !== 'Retain')
        .map(({ metadata }) => [metadata.name, 'shares its handle, and is not Retain']),
    );
    await this.run();
  }

  run() {
    const flags = [`--kubeconfig=${this.cluster.kubeconfig}`, '--workers=50', '--log-level=debug'];
    return this.cluster.dev.startController([...flags, '--set=namespace-transfer.recheckInterval=500ms']);
  }

  kill() {
    return this.cluster.dev.stopController('SIGKILL');
  }

  async stop() {
    this.#watching.abort();
    await this.cluster?.stop();
  }

  /** Two fresh namespaces, with a bound claim in the first. */
  async claim(metadata = {}, spec = {}, volumeSpec = {}) {
    const transfer = await Transfer.between(this, 'PersistentVolumeClaim');
    await transfer.makeClaim(metadata, spec, volumeSpec);
    return transfer;
  }

  /** Two fresh namespaces, with a snapshot that is ready in the first. */
  async snapshot(contentMetadata = {}) {
    const transfer = await Transfer.between(this, 'VolumeSnapshot');
    await transfer.makeSnapshot(contentMetadata);
    return transfer;
  }

  async binderComplaints() {
    const { items } = await this.client.list(EVENTS);
    return items.filter(
      ({ reason, regarding }) =>
        ['ClaimMisbound', 'ClaimLost'].includes(reason) && !this.exempt.has(regarding.namespace),
    );
  }

  async #observe(kind: string, faultsIn: (objects) => string[][]) {
    const objects = new Map();
    const { version } = await this.client.list(this.cluster.kind(kind));
    void this.client
      .watch(this.cluster.kind(kind), version, { signal: this.#watching.signal }, ({ type, object }) => {
        if (type === 'DELETED') objects.delete(object.metadata.uid);
        else if (type !== 'BOOKMARK') objects.set(object.metadata.uid, object);
        for (const [name, fault] of faultsIn([...objects.values()]))
          if (!this.exempt.has(name)) this.violations.push(`${kind} ${name} ${fault}`);
      })
      .catch(() => undefined);
  }

  #checkRequest({ method, path, body }: Exchange) {
    const broken = (what: string) => this.violations.push(`${method} ${path} ${what}`);
    if (method === 'PATCH' && body.includes('volumeSnapshotRef')) broken('changes volumeSnapshotRef');
    if (method === 'PATCH' && /volumesnapshot/.test(path) && /"(status|finalizers)"/.test(body))
      broken('is not ours to write');
    if (method === 'DELETE' && !JSON.parse(body).preconditions?.uid) broken('has no UID');
    if (method === 'DELETE' && /pods|storagetransfer/.test(path)) broken('deletes what must stay');
  }
}

function sharing(objects, keyOf) {
  return objects.filter((one) => keyOf(one) && objects.some((other) => other !== one && keyOf(other) === keyOf(one)));
}

export function useRig(controllers: string[]) {
  const rig = new Rig();
  beforeAll(() => rig.start(controllers));
  afterEach(() => expect(rig.violations.splice(0)).toEqual([]));
  afterAll(async () => {
    try {
      expect([rig.violations, await rig.binderComplaints()]).toEqual([[], []]);
    } finally {
      await rig.stop();
    }
  });
  return rig;
}
