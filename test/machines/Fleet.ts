import { afterAll, beforeAll, expect } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { type Cluster, eventually, startCluster } from '../support/cluster.js';

const KINDS = { mc: 'MachineConfiguration', mcv: 'MachineConfigurationVersion', mop: 'MachineOperation' };

export const freshName = () => `m${randomBytes(4).toString('hex')}`;

/** The controller as a process under its generated RBAC, and short ways to its objects. */
export class Fleet {
  cluster: Cluster;

  run() {
    return this.cluster.dev.startController([
      `--kubeconfig=${this.cluster.kubeconfig}`,
      '--set=machines.settleTime=1s',
    ]);
  }

  #kind(kind: string) {
    return this.cluster.kind(KINDS[kind] ?? kind);
  }

  create(kind: string, metadata, body = {}) {
    const { apiVersion, kind: full } = this.#kind(kind);
    const named = typeof metadata === 'string' ? { name: metadata } : metadata;
    return this.cluster.client.create(this.#kind(kind), { apiVersion, kind: full, metadata: named, ...body });
  }

  get(kind: string, name: string) {
    return this.cluster.client.get(this.#kind(kind), { name });
  }

  patch(kind: string, name: string, body) {
    return this.cluster.client.patch(this.#kind(kind), { name }, body, { subresource: body.status && 'status' });
  }

  delete(kind: string, name: string) {
    return this.cluster.client.delete(this.#kind(kind), { name });
  }

  /** With no shape, until it is gone. */
  becomes(kind: string, name: string, shape?: object) {
    return eventually(async () => {
      const object = await this.get(kind, name);
      if (shape) expect(object).toMatchObject(shape);
      else expect(object).toBeUndefined();
    }, 60_000);
  }

  /** A Machine with this BMC, and the Secret for it. */
  async machineWith({ url, username, password }, redfish = {}) {
    const name = freshName();
    await this.create('Secret', { namespace: 'default', name }, { stringData: { 'ssh-privatekey': `${password}\n` } });
    const passwordRef = { namespace: 'default', name };
    await this.create('Machine', name, {
      spec: { pxe: { image: 'any', redfish: { url, username, passwordRef, ...redfish } } },
    });
    return name;
  }

  async hardReboot(machineRef: string, spec: object = { operationKind: 'HardReboot' }) {
    return (await this.create('mop', freshName(), { spec: { machineRef, ...spec } })).metadata.name;
  }
}

export function useFleet() {
  const fleet = new Fleet();
  beforeAll(async () => {
    fleet.cluster = await startCluster(undefined, ['machines']);
    await fleet.run();
  });
  afterAll(async () => {
    try {
      expect(fleet.cluster.logs()).not.toMatch(/EvaluationError|is forbidden: User/);
    } finally {
      await fleet.cluster?.stop();
    }
  });
  return fleet;
}
