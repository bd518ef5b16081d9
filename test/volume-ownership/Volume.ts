import { expect } from '@jest/globals';
import { randomUUID } from 'node:crypto';
import { waitFor } from '../../src/dev/waitFor.js';
import { eventually } from '../support/cluster.js';
import type { Exchange } from '../support/Interceptor.js';
import type { Rig } from './Rig.js';

export const DRIVER = 'csi.vsphere.vmware.com';
export const NAMESPACE = 'vmware-system-csi';
export const FINALIZER = 'csi.vsphere.vmware.com/volume-protection';
export const CLAIM_FINALIZER = 'interlock.dev/vm-owned-volume';
export const SIZE = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

export function isGreen({ metadata, status }) {
  return (
    status?.ownership === 'VMManaged' &&
    status.phase === 'Succeeded' &&
    status.observedGeneration >= metadata.generation
  );
}

export function readyOf(info) {
  return info.status?.conditions?.find(({ type }) => type === 'Ready');
}

/** One claim with its PV, CsiVolumeInfo and disk, as a user, vm-operator and vCenter's administrator see them. */
export class Volume {
  /** The test breaks the invariants' assumptions for this volume. */
  exempt = false;

  constructor(
    readonly rig: Rig,
    readonly id: string,
    public pvName: string,
    public claimName: { namespace: string; name: string },
  ) {}

  static async provision(rig: Rig, spec, metadata) {
    const { client, kind } = rig.cluster;
    const name = { namespace: metadata.namespace ?? 'default', name: `claim-${randomUUID().slice(0, 8)}` };
    await client.create(kind('PersistentVolumeClaim'), {
      metadata: { ...metadata, ...name },
      spec: { ...SIZE, ...spec },
    });
    const bound = await waitFor('the claim to bind', async () => {
      const claim = await client.get(kind('PersistentVolumeClaim'), name);
      return claim.status.phase === 'Bound' && claim;
    });
    const pv = await client.get(kind('PersistentVolume'), { name: bound.spec.volumeName });
    return new Volume(rig, pv.spec.csi.volumeHandle, pv.metadata.name, name);
  }

  get name() {
    return { namespace: NAMESPACE, name: `cns-volume-${this.id}` };
  }

  #kind = (name: string) => this.rig.cluster.kind(name);
  info = () => this.rig.client.get(this.#kind('CsiVolumeInfo'), this.name);
  claim = () => this.rig.client.get(this.#kind('PersistentVolumeClaim'), this.claimName);
  pv = () => this.rig.client.get(this.#kind('PersistentVolume'), { name: this.pvName });
  disk = () => this.rig.simulator('GET', `/volumes/${this.id}`);
  patch = (patch, subresource?) =>
    this.rig.client.patch(this.#kind('CsiVolumeInfo'), this.name, patch, { subresource });
  patchClaim = (patch, subresource?) =>
    this.rig.client.patch(this.#kind('PersistentVolumeClaim'), this.claimName, patch, { subresource });
  patchPv = (patch) => this.rig.client.patch(this.#kind('PersistentVolume'), { name: this.pvName }, patch);
  deleteInfo = () => this.rig.client.delete(this.#kind('CsiVolumeInfo'), this.name);
  deleteClaim = () => this.rig.client.delete(this.#kind('PersistentVolumeClaim'), this.claimName);
  deletePv = () => this.rig.client.delete(this.#kind('PersistentVolume'), { name: this.pvName });
  attach = (...vms: string[]) => this.patch({ spec: { vms: vms.map((vmName) => ({ vmName })) } });
  detach = () => this.patch({ spec: { vms: null } });
  changeDisk = (change) => this.rig.simulator('PATCH', `/volumes/${this.id}`, change);
  planFault = (injected) => this.rig.simulator('POST', '/faults', { volumeID: this.id, ...injected });

  /** Matches the controller's call of a CNS method for this volume. */
  call = (method: string) => (exchange: Exchange) =>
    exchange.body.includes(`<${method} `) && exchange.body.includes(this.id);
  /** Matches the controller's writes to this volume's objects. */
  write = ({ method, path }: Exchange) =>
    method === 'PATCH' && !path.includes('/events') && (path.includes(this.id) || path.includes(this.claimName.name));
  statusWrite = (exchange: Exchange) => this.write(exchange) && exchange.path.includes('/status');
  finalizerWrite = (exchange: Exchange) =>
    this.write(exchange) && exchange.path.includes(this.id) && exchange.body.includes('"finalizers"');

  calls = (method: string) => this.rig.cns.exchanges.filter(this.call(method));
  writes = () => this.rig.api.exchanges.filter(this.write);

  /** Waits for the whole of the third invariant. */
  async #settles(ownership: string) {
    const out = ownership === 'VMManaged';
    await eventually(async () => {
      const [info, disk, pv] = [await this.info(), await this.disk(), await this.pv()];
      expect(info.status).toMatchObject({
        ownership,
        phase: 'Succeeded',
        error: '',
        observedGeneration: info.metadata.generation,
      });
      expect(readyOf(info)).toMatchObject({ status: 'True', message: '' });
      expect(info.metadata.finalizers?.includes(FINALIZER) ?? false).toBe(out);
      expect(disk).toMatchObject({ inCatalog: !out, pending: false, ...(out && { diskPath: info.spec.diskPath }) });
      if (pv) expect(info.metadata.ownerReferences.map(({ uid }) => uid)).toContain(pv.metadata.uid);
    });
    return this.info();
  }

  restsWithVm = () => this.#settles('VMManaged');
  restsWithCsi = () => this.#settles('CSIManaged');

  async fails(ownership: string, error: RegExp) {
    await eventually(async () => {
      const info = await this.info();
      expect(info.status).toMatchObject({ ownership, phase: 'Failed', error: expect.stringMatching(error) });
      expect(readyOf(info)).toMatchObject({ status: 'False', reason: 'ReconcileFailed', message: info.status.error });
    });
    return this.info();
  }

  async waits(reason: string) {
    await eventually(async () => {
      const info = await this.info();
      expect([info.status.phase, readyOf(info).reason, info.metadata.finalizers ?? []]).toEqual([
        'Pending',
        reason,
        expect.not.arrayContaining([FINALIZER]),
      ]);
    });
    expect(await this.disk()).toMatchObject({ inCatalog: true });
  }
}
