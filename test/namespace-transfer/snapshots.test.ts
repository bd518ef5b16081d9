import { describe, expect, test } from '@jest/globals';
import { CRDS, eventually } from '../support/cluster.js';
import { useRig } from './Rig.js';
import { SMALL, type Transfer } from './Transfer.js';

// The snapshot controller here is our stand-in, and the snapshot CRDs accept anything.
const rig = useRig(['namespace-transfer']);
const it = test.concurrent;
const SECRET = 'snapshot.storage.kubernetes.io/deletion-secret';

/** Begins, and stops the controller just before its commit point, or just after. */
async function beginAndHold(t: Transfer, when: 'before' | 'after') {
  const held = rig.api.hold(when, ({ path, body }) => path.includes(t.from) && body.includes('"phase":"Transferring"'));
  await t.begin();
  await held.hit;
  return held;
}

describe('a snapshot', () => {
  it('moves to a second content for the same handle, which ends with the old policy', async () => {
    const t = await rig.snapshot();
    const annotations = { [`${SECRET}-name`]: 'key', [`${SECRET}-namespace`]: t.from };
    await t.patch('volume', { metadata: { annotations } });
    await t.begin();
    const target = await t.completes();
    const [copy] = await t.contents();
    expect([await t.get('source'), await t.get('volume')]).toEqual([undefined, undefined]);
    expect(target.metadata).toMatchObject({
      labels: { app: 'db' },
      annotations: { 'interlock.dev/transferred-from': `${t.from}/data` },
    });
    expect([copy.metadata.name, copy.metadata.annotations]).toEqual([
      `transfer-${(await t.get('request')).metadata.uid}`,
      annotations,
    ]);
    expect(copy.spec).toMatchObject({
      driver: 'any.example.com',
      sourceVolumeMode: 'Block',
      volumeSnapshotClassName: 'stand-in',
    });
    expect((await t.get('approval')).status).toMatchObject({ contentName: t.from, targetUID: target.metadata.uid });
    expect((await t.events('request')).map(({ reason }) => reason)).toContain('SecretInSourceNamespace');
    const deletes = rig.api.exchanges.filter(({ method, path }) => method === 'DELETE' && path.includes(t.from));
    expect([...new Set(deletes.map(({ path }) => path.split('/').at(-2)))]).toEqual([
      'volumesnapshots',
      'volumesnapshotcontents',
    ]);
  });

  it('waits while a claim is being restored from it, and while the name is taken', async () => {
    const t = await rig.snapshot();
    const claims = rig.cluster.kind('PersistentVolumeClaim');
    const dataSource = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'data' };
    const { metadata } = await rig.client.create(claims, {
      metadata: { namespace: t.from, name: 'restored' },
      spec: { ...SMALL, dataSource },
    });
    await t.create('target', { source: { persistentVolumeClaimName: 'other' } });
    await t.begin();
    await t.waits('SourceInUse', 'Pending');
    await rig.client.delete(claims, metadata);
    await t.waits('TargetExists', 'Pending');
    await t.delete('target');
    await t.completes();
  });

  it('whose content does not point back is not ready', async () => {
    const [victim, t] = [await rig.snapshot(), await rig.snapshot()];
    await t.patch('source', { status: { boundVolumeSnapshotContentName: victim.from } }, 'status');
    await t.begin();
    await t.waits('SourceNotBound', 'Pending');
    await victim.isUndone();
  });

  it('with a controller owner reference waits', async () => {
    const t = await rig.snapshot();
    const { name, uid } = (await t.startPod()).metadata;
    await t.patch('source', {
      metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }] },
    });
    await t.begin();
    await t.waits('SourceOwned', 'Pending');
  });

  it("stays where it is if the target's namespace is deleted, though the target is ready", async () => {
    const t = await rig.snapshot();
    const held = await t.beginAndHoldTarget();
    await eventually(async () => expect((await t.get('target')).status?.readyToUse).toBe(true));
    await t.delete('to');
    held.release();
    await t.fails('RolledBack', ['approval']);
    await t.isUndone();
  });

  it('that is a member of a group is refused', async () => {
    const t = await rig.snapshot();
    await t.patch('source', { status: { volumeGroupSnapshotName: 'group' } }, 'status');
    await t.begin();
    await t.fails('Unsupported');
    await t.isUndone();
  });

  it('is undone by a withdrawal, even if the requester has bound the copy', async () => {
    const t = await rig.snapshot();
    const commit = await beginAndHold(t, 'before');
    const volumeSnapshotContentName = `transfer-${(await t.get('request')).metadata.uid}`;
    await t.create('target', { volumeSnapshotClassName: 'stand-in', source: { volumeSnapshotContentName } });
    await eventually(async () => expect((await t.get('target')).status.readyToUse).toBe(true));
    await t.delete('approval');
    commit.release();
    await t.isUndone();
    expect(await t.get('target')).toBeUndefined();
  });

  it("that its owner deletes in mid-preparation goes with its content, as the owner's policy says", async () => {
    const t = await rig.snapshot();
    const copying = rig.api.hold('after', ({ method, body }) => method === 'POST' && body.includes(`handle-${t.from}`));
    await t.begin();
    await copying.hit;
    await t.delete('source');
    await t.isGone('source');
    copying.release();
    await t.fails('SourceDeleted');
    await eventually(async () => expect(await t.contents()).toEqual([]));
  });

  it('is undone after the commit point if the target cannot be made and the request is deleted', async () => {
    const t = await rig.snapshot();
    const commit = await beginAndHold(t, 'after');
    const { metadata } = await t.create('target', { source: { persistentVolumeClaimName: 'other' } });
    commit.release();
    await t.waits('TargetExists', 'Transferring');
    await t.delete('request');
    await t.fails('RolledBack', ['approval']);
    await t.isUndone();
    expect((await t.get('target')).metadata.uid).toBe(metadata.uid);
  });

  it('is finished from the saved manifest if the source goes after the commit point', async () => {
    const t = await rig.snapshot();
    const commit = await beginAndHold(t, 'after');
    await t.delete('source');
    await t.isGone('source');
    commit.release();
    expect((await t.completes()).metadata.labels).toEqual({ app: 'db' });
  });
});

describe('a cluster without the snapshot CRDs', () => {
  test('transfers claims, and snapshots once the CRDs appear', async () => {
    await rig.kill();
    const crds = (await rig.client.list(CRDS)).items.filter(({ spec }) => spec.group === 'snapshot.storage.k8s.io');
    for (const kind of ['VolumeSnapshot', 'VolumeSnapshotContent']) {
      for (const { metadata } of (await rig.client.list(rig.cluster.kind(kind))).items) {
        await rig.client.patch(rig.cluster.kind(kind), metadata, {
          metadata: { finalizers: null },
          spec: { volumeSnapshotClassName: null },
        });
      }
    }
    for (const { metadata } of crds) await rig.client.delete(CRDS, metadata);
    await eventually(async () => expect((await rig.client.list(CRDS)).items).toHaveLength(2));
    await rig.run();
    const claim = await rig.claim();
    await claim.begin();
    await claim.completes();

    for (const { metadata, spec } of crds)
      await rig.client.create(CRDS, { metadata: { name: metadata.name, annotations: metadata.annotations }, spec });
    for (const kind of ['VolumeSnapshot', 'VolumeSnapshotContent'])
      await eventually(() => rig.client.list(rig.cluster.kind(kind)));
    const snapshot = await rig.snapshot();
    await snapshot.begin();
    await snapshot.completes();
  });
});
