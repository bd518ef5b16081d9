import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { type Cluster, NAMESPACES, eventually, startCluster } from '../support/cluster.js';
import { connect } from './client.js';
import { POOL, claim, pool, storageClass } from './objects.js';

const ACCOUNTS = { apiVersion: 'v1', kind: 'ServiceAccount', plural: 'serviceaccounts', namespaced: true };
export const VM = 'vmware-system-vm-uuid';

/** The controller as a process under its generated RBAC. */
export class Rig {
  cluster: Cluster;
  grpc: ReturnType<typeof connect>;

  run(...flags: string[]) {
    return this.cluster.dev.startController([
      `--kubeconfig=${this.cluster.kubeconfig}`,
      '--set=storage-placement.settleTime=1500ms',
      ...flags,
    ]);
  }

  kill() {
    return this.cluster.dev.stopController('SIGKILL');
  }

  async simulator(method: string, path: string, body?) {
    return (await fetch(this.cluster.dev.info.simulator + path, { method, body: JSON.stringify(body) })).json();
  }

  async site(classOptions = {}) {
    const site = new Site(this, `s${randomBytes(4).toString('hex')}`);
    await site.create('Namespace', { metadata: { name: site.id } });
    await site.create('StorageClass', storageClass(site.id, classOptions));
    return site;
  }
}

/** One test's namespace, class and host, which all have its ID for a name. Its pools have the ID for a prefix. */
export class Site {
  constructor(
    readonly rig: Rig,
    readonly id: string,
  ) {}

  #resource(kind: string) {
    return kind === 'Namespace' ? NAMESPACES : this.rig.cluster.kind(kind);
  }

  #place(kind: string, name: string) {
    return [
      this.#resource(kind),
      { namespace: this.id, name: kind === 'StoragePool' ? this.named(name) : name },
    ] as const;
  }

  named(name: string) {
    return `${this.id}-${name}`;
  }

  create(kind: string, object) {
    return this.rig.cluster.client.create(this.#resource(kind), {
      ...object,
      metadata: { ...object.metadata, uid: undefined },
    });
  }

  get(kind: string, name: string) {
    return this.rig.cluster.client.get(...this.#place(kind, name));
  }

  patch(kind: string, name: string, body, subresource?: string) {
    return this.rig.cluster.client.patch(...this.#place(kind, name), body, { subresource });
  }

  delete(kind: string, name: string) {
    return this.rig.cluster.client.delete(...this.#place(kind, name));
  }

  pool(name: string, room, options = {}) {
    return this.create(
      'StoragePool',
      pool(this.named(name), room, { hosts: [this.id], classes: [this.id], ...options }),
    );
  }

  claim(name: string, size, notes = {}, options = {}) {
    return this.create(
      'PersistentVolumeClaim',
      claim(name, size, notes, { namespace: this.id, className: this.id, ...options }),
    );
  }

  annotate(name: string, annotations) {
    return this.patch('PersistentVolumeClaim', name, { metadata: { annotations } });
  }

  async notes(name: string) {
    return (await this.get('PersistentVolumeClaim', name)).metadata.annotations ?? {};
  }

  /** The claim's pool annotation, less the site's prefix. */
  async poolOf(name: string) {
    return (await this.notes(name))[POOL]?.replace(this.named(''), '');
  }

  place(name: string, hosts: string[] | null = [this.id], grpc = this.rig.grpc) {
    return grpc.place(this.id, name, hosts);
  }

  /** Has the stand-in driver give the claim a disk and a PV. */
  async bind(name: string, node = this.id) {
    await this.annotate(name, { 'volume.kubernetes.io/selected-node': node });
    await eventually(async () => expect((await this.get('PersistentVolumeClaim', name)).status.phase).toBe('Bound'));
    return this.get('PersistentVolume', (await this.get('PersistentVolumeClaim', name)).spec.volumeName);
  }

  async pod(name: string, claimName: string, annotations = {}, nodeName = this.id) {
    const account = { namespace: this.id, name: 'default' };
    await eventually(async () => expect(await this.rig.cluster.client.get(ACCOUNTS, account)).toBeDefined());
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName } }];
    const spec = { nodeName, volumes, terminationGracePeriodSeconds: 0, containers: [{ name: 'app', image: 'app' }] };
    return this.create('Pod', { metadata: { namespace: this.id, name, annotations }, spec });
  }
}

export function useRig(...flags: string[]) {
  const rig = new Rig();
  beforeAll(async () => {
    rig.cluster = await startCluster(undefined, ['storage-placement'], { runFlags: flags });
    rig.grpc = connect(rig.cluster.dev.info.grpc);
    await rig.run();
  });
  afterEach(() => expect(rig.cluster.logs()).not.toMatch(/EvaluationError|schema\/.*yaml|is forbidden: User/));
  afterAll(async () => {
    rig.grpc?.stub.close();
    await rig.cluster?.stop();
  });
  return rig;
}
