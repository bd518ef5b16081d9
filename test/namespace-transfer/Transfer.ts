import { expect } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { EVENTS, NAMESPACES, eventually } from '../support/cluster.js';
import type { Exchange } from '../support/Interceptor.js';
import type { Rig } from './Rig.js';

export const LOCK = 'interlock.dev/transfer-lock';
export const MARK = 'interlock.dev/transfer-request';
export const SMALL = {
  accessModes: ['ReadWriteOnce'],
  storageClassName: '',
  resources: { requests: { storage: '1Gi' } },
};
const QUOTAS = { apiVersion: 'v1', kind: 'ResourceQuota', plural: 'resourcequotas', namespaced: true };
const ACCOUNTS = { apiVersion: 'v1', kind: 'ServiceAccount', plural: 'serviceaccounts', namespaced: true };

/** The objects of one transfer. The source and the target are called `data`, the request `ask`, the approval `grant`. */
export class Transfer {
  sourceUID: string;

  constructor(
    readonly rig: Rig,
    readonly kind: string,
    readonly from: string,
    readonly to: string,
    readonly approvalName = 'grant',
  ) {}

  static async between(rig: Rig, kind: string) {
    const id = randomBytes(4).toString('hex');
    const transfer = new Transfer(rig, kind, `old-${id}`, `new-${id}`);
    for (const name of [transfer.from, transfer.to]) await rig.client.create(NAMESPACES, { metadata: { name } });
    return transfer;
  }

  /** Another transfer of the same source, to a third namespace. */
  async rival() {
    await this.rig.client.create(NAMESPACES, { metadata: { name: `rival-${this.to}` } });
    return new Transfer(this.rig, this.kind, this.from, `rival-${this.to}`, 'grant-2');
  }

  #place(what: string) {
    const holder = this.kind === 'VolumeSnapshot' ? 'VolumeSnapshotContent' : 'PersistentVolume';
    const [kind, namespace, name] = {
      source: [this.kind, this.from, 'data'],
      target: [this.kind, this.to, 'data'],
      volume: [holder, undefined, this.from],
      request: ['StorageTransferRequest', this.to, 'ask'],
      approval: ['StorageTransferApproval', this.from, this.approvalName],
      pod: ['Pod', this.from, 'app'],
      from: ['Namespace', undefined, this.from],
      to: ['Namespace', undefined, this.to],
    }[what];
    return [this.rig.cluster.kind(kind), { namespace, name }] as const;
  }

  get(what: string) {
    return this.rig.client.get(...this.#place(what));
  }

  patch(what: string, body, subresource?: string) {
    return this.rig.client.patch(...this.#place(what), body, { subresource });
  }

  delete(what: string) {
    return this.rig.client.delete(...this.#place(what));
  }

  create(what: string, spec, metadata = {}, options = {}) {
    const [resource, name] = this.#place(what);
    const { apiVersion, kind } = resource;
    return this.rig.client.create(resource, { apiVersion, kind, metadata: { ...name, ...metadata }, spec }, options);
  }

  async makeClaim(metadata = {}, spec = {}, volumeSpec = {}) {
    const { accessModes, storageClassName, volumeMode } = { volumeMode: undefined, ...SMALL, ...spec };
    await this.create(
      'volume',
      {
        ...{ accessModes, storageClassName, volumeMode, capacity: { storage: '1Gi' } },
        persistentVolumeReclaimPolicy: 'Delete',
        claimRef: { namespace: this.from, name: 'data' },
        csi: { driver: 'any.example.com', volumeHandle: this.from },
        ...volumeSpec,
      },
      { annotations: { 'pv.kubernetes.io/provisioned-by': 'any.example.com' } },
    );
    await eventually(async () => expect((await this.get('volume')).status.phase).toBe('Available'));
    this.sourceUID = (await this.create('source', { ...SMALL, volumeName: this.from, ...spec }, metadata)).metadata.uid;
    await eventually(async () => expect((await this.get('source')).status.phase).toBe('Bound'));
  }

  async makeSnapshot(contentMetadata = {}) {
    const volumeSnapshotClassName = 'stand-in';
    await this.create(
      'volume',
      {
        ...{ volumeSnapshotClassName, deletionPolicy: 'Delete', driver: 'any.example.com', sourceVolumeMode: 'Block' },
        source: { snapshotHandle: `handle-${this.from}` },
        volumeSnapshotRef: { namespace: this.from, name: 'data' },
      },
      contentMetadata,
    );
    const spec = { volumeSnapshotClassName, source: { volumeSnapshotContentName: this.from } };
    this.sourceUID = (await this.create('source', spec, { labels: { app: 'db' } })).metadata.uid;
    await eventually(async () => expect((await this.get('source')).status?.readyToUse).toBe(true));
  }

  ask(spec = {}, metadata = {}) {
    const source = { kind: this.kind, namespace: this.from, name: 'data' };
    return this.create('request', { source, approvalName: this.approvalName, ...spec }, metadata);
  }

  approve(spec = {}) {
    const source = { kind: this.kind, name: 'data' };
    return this.create('approval', { source, targetNamespace: this.to, requestName: 'ask', ...spec });
  }

  async begin() {
    await this.approve();
    await this.ask();
  }

  async startPod({ claimName = 'data', namespace = this.from, dryRun = false, nodeName = 'node' } = {}) {
    await eventually(async () =>
      expect(await this.rig.client.get(ACCOUNTS, { namespace, name: 'default' })).toBeDefined(),
    );
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName } }];
    // With no kubelet, only a pod without a grace period ever goes.
    const spec = { nodeName, volumes, terminationGracePeriodSeconds: 0, containers: [{ name: 'app', image: 'app' }] };
    return this.create('pod', spec, { namespace }, { dryRun });
  }

  /** Leaves it in Preparing, with the source locked and its volume retained. */
  async beginUnderPod() {
    await this.startPod();
    await this.begin();
    await this.waits('SourceInUse', 'Preparing');
  }

  /** Begins, and stops the controller's delete of the source, which is its first act after the commit point. */
  async beginAndHoldDelete() {
    const held = this.rig.api.hold('before', this.isSourceDelete);
    await this.begin();
    await held.hit;
    return held;
  }

  /** Begins, and keeps from the controller the reply to its creation of the target. */
  async beginAndHoldTarget() {
    const creates = `/${this.to}/${this.rig.cluster.kind(this.kind).plural}?`;
    const held = this.rig.api.hold(
      'after',
      ({ method, path }) => method === 'POST' && path.includes(creates) && !path.includes('dryRun'),
    );
    await this.begin();
    await held.hit;
    return held;
  }

  isSourceDelete = ({ method, path }: Exchange) => method === 'DELETE' && path.includes(`/${this.from}/`);

  async setQuota(namespace: string, count: number) {
    const hard = { persistentvolumeclaims: String(count) };
    const metadata = { namespace, name: 'quota' };
    await this.rig.client.apply(QUOTAS, { apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard } });
    await eventually(async () => expect((await this.rig.client.get(QUOTAS, metadata)).status.hard).toEqual(hard));
    const trial = () => this.create('target', SMALL, { namespace, name: 'trial' }, { dryRun: true });
    if (count === 0) await eventually(() => expect(trial()).rejects.toThrow('exceeded quota'));
  }

  async events(what: string) {
    const { metadata } = await this.get(what);
    const { items } = await this.rig.client.list(EVENTS, { fieldSelector: `regarding.uid=${metadata.uid}` });
    return items.sort((a, b) => a.eventTime.localeCompare(b.eventTime));
  }

  waits(reason: string, phase: string, on = ['request', 'approval']) {
    const status = { phase, complete: false, conditions: [{ type: 'Complete', status: 'False', reason }] };
    return eventually(async () => {
      for (const what of on) expect((await this.get(what)).status).toMatchObject(status);
    });
  }

  async fails(reason: string, on = ['request', 'approval']) {
    await this.waits(reason, 'Failed', on);
    for (const what of on) expect((await this.get(what)).status.error.reason).toBe(reason);
    await this.isReleased();
  }

  isGone(what: string) {
    return eventually(async () => expect(await this.get(what)).toBeUndefined());
  }

  isReleased() {
    return eventually(async () => {
      for (const what of ['request', 'approval']) expect((await this.get(what))?.metadata.finalizers).toBeUndefined();
    });
  }

  async policy(volume?) {
    const { spec } = volume ?? (await this.get('volume'));
    return spec.persistentVolumeReclaimPolicy ?? spec.deletionPolicy;
  }

  async contents() {
    const { items } = await this.rig.client.list(this.rig.cluster.kind('VolumeSnapshotContent'));
    return items.filter(({ spec }) => spec.source.snapshotHandle === `handle-${this.from}`);
  }

  /** The volume is bound to this side, with its old policy and no trace of the transfer. */
  async isWith(what: 'source' | 'target') {
    const object = await this.get(what);
    const [volume, ...others] = this.kind === 'VolumeSnapshot' ? await this.contents() : [await this.get('volume')];
    expect(volume.spec.claimRef ?? volume.spec.volumeSnapshotRef).toMatchObject({ uid: object.metadata.uid });
    expect(object.status).toMatchObject(this.kind === 'VolumeSnapshot' ? { readyToUse: true } : { phase: 'Bound' });
    expect([await this.policy(volume), others, object.metadata.deletionTimestamp]).toEqual(['Delete', [], undefined]);
    expect(JSON.stringify([volume.metadata.annotations, object.metadata.labels])).not.toContain(
      'interlock.dev/transfer',
    );
    return object;
  }

  async isUndone() {
    await this.isReleased();
    expect((await this.isWith('source')).metadata.uid).toBe(this.sourceUID);
  }

  async completes(on = ['request', 'approval']) {
    const status = { phase: 'Complete', complete: true, conditions: [{ type: 'Complete', status: 'True' }] };
    await eventually(async () => {
      for (const what of on) expect((await this.get(what)).status).toMatchObject(status);
    });
    await this.isReleased();
    return this.isWith('target');
  }
}
