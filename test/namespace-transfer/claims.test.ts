import { describe, expect, test } from '@jest/globals';
import { eventually } from '../support/cluster.js';
import { useRig } from './Rig.js';
import { LOCK, MARK, SMALL, Transfer } from './Transfer.js';

const rig = useRig(['namespace-transfer']);
const it = test.concurrent;

describe('a transfer', () => {
  it('gives the target what it should get, and leaves an audit trail without the token', async () => {
    const kept = { accessModes: ['ReadWriteMany'], volumeMode: 'Block', storageClassName: 'gold' };
    const t = await Transfer.between(rig, 'PersistentVolumeClaim');
    const owner = (await t.startPod({ claimName: 'other' })).metadata;
    await t.makeClaim(
      {
        labels: { app: 'db', constructor: 'x' },
        annotations: {
          note: '${1 + 1}',
          'kubectl.kubernetes.io/last-applied-configuration': '{}',
          'volume.kubernetes.io/selected-node': 'node',
          'volume.beta.kubernetes.io/storage-provisioner': 'any',
          'interlock.dev/transferred-from': 'an/earlier-one',
        },
        ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: owner.name, uid: owner.uid }],
      },
      { ...kept, selector: { matchLabels: {} }, dataSource: { kind: 'PersistentVolumeClaim', name: 'origin' } },
      {
        csi: {
          driver: 'any.example.com',
          volumeHandle: t.from,
          nodeStageSecretRef: { namespace: t.from, name: 'key' },
        },
      },
    );
    const request = await t.ask({ token: 'open sesame' });
    await t.waits('WaitingForApproval', 'Pending', ['request']);
    await t.approve({ requestToken: 'open sesame' });
    const { metadata, spec } = await t.completes();

    expect(await t.get('source')).toBeUndefined();
    expect(spec).toEqual({ ...SMALL, ...kept, volumeName: t.from });
    expect([metadata.labels, metadata.ownerReferences]).toEqual([{ app: 'db', constructor: 'x' }, undefined]);
    expect(metadata.annotations).toEqual({
      note: '${1 + 1}',
      'interlock.dev/transferred-from': `${t.from}/data`,
      [MARK]: request.metadata.uid,
      'pv.kubernetes.io/bind-completed': 'yes',
    });
    for (const what of ['request', 'approval']) {
      const [{ status }, events] = [await t.get(what), await t.events(what)];
      const times = { startTime: expect.any(String), endTime: expect.any(String) };
      expect(status).toMatchObject({ sourceUID: t.sourceUID, targetUID: metadata.uid, volumeName: t.from, ...times });
      expect(events.map(({ reason }) => reason)).toEqual([
        'Pending',
        'Preparing',
        'SecretInSourceNamespace',
        'Transferring',
        'Complete',
      ]);
      expect(events[2]).toMatchObject({ type: 'Warning', note: expect.stringContaining(`${t.from}/key`) });
      expect(JSON.stringify([status, events]) + rig.cluster.logs()).not.toContain('sesame');
    }
    expect((await t.get('approval')).status.requestUID).toBe(request.metadata.uid);
    expect((await rig.cluster.kubectl('get', 'str,sta', '-A')).stdout).toMatch(
      new RegExp(
        `${t.to} .* PersistentVolumeClaim +${t.from} +data +data +Complete +Transferred.*${t.from} .* data +${t.to} +ask +Complete`,
        's',
      ),
    );
  });

  it('within one namespace is a rename, unless the name is the same', async () => {
    const t = await rig.claim();
    const inPlace = new Transfer(rig, t.kind, t.from, t.from);
    await inPlace.begin();
    await inPlace.fails('InvalidTarget', ['request']);
    await t.isUndone();
    await inPlace.delete('request');
    await inPlace.delete('approval');
    await inPlace.approve();
    await inPlace.ask({ targetName: 'renamed' });
    await eventually(async () => expect((await inPlace.get('request')).status.phase).toBe('Complete'));
    expect((await t.get('volume')).spec).toMatchObject({ claimRef: { namespace: t.from, name: 'renamed' } });
  });

  it('has an immutable spec and well-formed names', async () => {
    const t = await Transfer.between(rig, 'PersistentVolumeClaim');
    await expect(t.ask({ targetName: '../data' })).rejects.toThrow('spec.targetName');
    await t.begin();
    await expect(t.patch('request', { spec: { token: 'late' } })).rejects.toThrow('immutable');
    await expect(t.patch('approval', { spec: { targetNamespace: 'other' } })).rejects.toThrow('immutable');
  });
});

describe('without a matching approval', () => {
  it.each([
    ['another request name', {}, { requestName: 'other' }],
    ['another target namespace', {}, { targetNamespace: 'other' }],
    ['another approval name', { approvalName: 'other' }, {}],
    ['another source name', {}, { source: { kind: 'PersistentVolumeClaim', name: 'other' } }],
    ['another source kind', {}, { source: { kind: 'VolumeSnapshot', name: 'data' } }],
    ['another token', { token: 'a' }, { requestToken: 'b' }],
    ['a token on the request alone', { token: 'a' }, {}],
    ['a token on the approval alone', {}, { requestToken: 'b' }],
  ])('%s moves nothing', async (_, request, approval) => {
    const t = await rig.claim();
    await t.approve(approval);
    await t.waits('WaitingForRequest', 'Pending', ['approval']);
    await t.ask(request);
    await t.waits('WaitingForApproval', 'Pending', ['request']);
    await eventually(() => expect(rig.cluster.logs()).toMatch(new RegExp(`${t.to}/ask.*"row":"unapproved".*at rest`)));
    await t.isUndone();
  });

  it('a request learns nothing and gets nothing, whatever it carries', async () => {
    const t = await rig.claim();
    // Its own approval, and a claim that names the volume and looks as if it were in mid-transfer.
    await t.create(
      'approval',
      { source: { kind: t.kind, name: 'data' }, targetNamespace: t.to, requestName: 'ask' },
      { namespace: t.to },
    );
    const { metadata } = await t.ask({}, { finalizers: ['interlock.dev/storage-transfer'] });
    await t.waits('WaitingForApproval', 'Pending', ['request']);
    const shown = (await t.get('request')).status;
    expect(Object.keys(shown).sort()).toEqual(['complete', 'conditions', 'phase', 'targetName']);
    await t.patch('source', { metadata: { annotations: { [MARK]: metadata.uid } } });
    const status = { phase: 'Transferring', sourceUID: t.sourceUID, volumeName: t.from, savedPolicy: 'Delete' };
    await t.patch('request', { status }, 'status');
    await t.waits('WaitingForApproval', 'Pending', ['request']);
    await t.isUndone();
  });

  it("a claim that only names another's volume is not bound, even if its status says so", async () => {
    const victim = await rig.claim();
    const t = await Transfer.between(rig, 'PersistentVolumeClaim');
    rig.exempt.add(victim.from);
    await t.create('source', { ...SMALL, volumeName: victim.from });
    await t.patch('source', { status: { phase: 'Bound' } }, 'status');
    await t.begin();
    await t.waits('SourceNotBound', 'Pending');
    await victim.isUndone();
  });

  it('an approval that has been used is not good for another request', async () => {
    const t = await rig.claim();
    await t.begin();
    await t.completes();
    await t.delete('request');
    await t.ask();
    await t.waits('WaitingForApproval', 'Pending', ['request']);
    await t.completes(['approval']);
  });
});

describe('before the commit point', () => {
  it('a pod makes it wait, a finished one too, and only the approval names it; no new pod may start', async () => {
    const t = await rig.claim();
    await t.beginUnderPod();
    const [request, approval] = [await t.get('request'), await t.get('approval')];
    expect([request, approval].map(({ status }) => status.conditions[0].message.includes('app.'))).toEqual([
      false,
      true,
    ]);
    expect([(await t.get('source')).metadata.labels, await t.policy()]).toEqual([
      { [LOCK]: request.metadata.uid },
      'Retain',
    ]);
    await eventually(() =>
      expect(t.startPod({ dryRun: true })).rejects.toThrow(/ValidatingAdmissionPolicy.*"data" is being transferred/),
    );
    await t.startPod({ dryRun: true, namespace: t.to });
    await expect(t.startPod({ dryRun: true, claimName: 'other' })).rejects.toThrow('already exists');

    await t.patch('pod', { metadata: { labels: { still: 'editable' } } });
    const passes = () =>
      rig.cluster.logs().match(new RegExp(`${t.to}/ask.*"row":"used-by-pods".*at rest`, 'g'))?.length ?? 0;
    const before = passes();
    await t.patch('pod', { status: { phase: 'Succeeded' } }, 'status');
    await eventually(() => expect(passes()).toBeGreaterThan(before));
    await t.waits('SourceInUse', 'Preparing');
    await t.delete('pod');
    await t.completes();
  });

  it('a missing or unbound source is waited for, and not touched', async () => {
    const [missing, unbound] = [
      await Transfer.between(rig, 'PersistentVolumeClaim'),
      await Transfer.between(rig, 'PersistentVolumeClaim'),
    ];
    await unbound.create('source', { ...SMALL, volumeName: unbound.from });
    await Promise.all([missing.begin(), unbound.begin()]);
    await missing.waits('SourceNotFound', 'Pending');
    await unbound.waits('SourceNotBound', 'Pending');
    expect((await unbound.get('source')).metadata.labels).toBeUndefined();
  });

  it.each([
    'provisioner.storage.kubernetes.io/cloning-protection',
    'snapshot.storage.kubernetes.io/pvc-as-source-protection',
  ])('the finalizer %s makes it wait', async (finalizer) => {
    const t = await rig.claim({ finalizers: [finalizer] });
    await t.begin();
    await t.waits('SourceInUse', 'Pending');
    await t.patch('source', { metadata: { finalizers: ['kubernetes.io/pvc-protection'] } });
    await t.completes();
  });

  it('a resize makes it wait, with the lock lifted so that a pod can finish it', async () => {
    const t = await rig.claim();
    await t.beginUnderPod();
    await t.patch(
      'source',
      { status: { conditions: [{ type: 'FileSystemResizePending', status: 'True' }] } },
      'status',
    );
    await eventually(async () => expect((await t.get('approval')).status.conditions[0].message).toContain('resized'));
    await t.delete('pod');
    await eventually(() => t.startPod({ dryRun: true }));
    await t.patch('source', { status: { conditions: null } }, 'status');
    await t.completes();
  });

  it('a controller owner reference makes it wait', async () => {
    const t = await Transfer.between(rig, 'PersistentVolumeClaim');
    const { name, uid } = (await t.startPod({ claimName: 'other' })).metadata;
    await t.makeClaim({ ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name, uid, controller: true }] });
    await t.begin();
    await t.waits('SourceOwned', 'Pending');
    await t.patch('source', { metadata: { ownerReferences: null } });
    await t.completes();
  });

  it("an ephemeral volume's pod makes it wait, even once it no longer owns the claim", async () => {
    const t = await Transfer.between(rig, 'PersistentVolumeClaim');
    await t.startPod({ dryRun: true });
    const source = { kind: t.kind, name: 'app-scratch' };
    const volumes = [
      { name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: { ...SMALL, storageClassName: 'vsphere' } } } },
    ];
    await t.create('pod', { volumes, containers: [{ name: 'app', image: 'app' }] });
    const claim = [rig.cluster.kind(t.kind), { namespace: t.from, name: source.name }] as const;
    await eventually(async () => expect((await rig.client.get(...claim)).status.phase).toBe('Bound'));
    await rig.client.patch(...claim, { metadata: { ownerReferences: null } });
    await t.approve({ source });
    await t.ask({ source: { ...source, namespace: t.from }, targetName: 'data' });
    await t.waits('SourceInUse', 'Preparing');
    await t.delete('request');
    await t.isGone('request');
  });

  it('a taken name and a full quota make it wait, and harm nothing', async () => {
    const t = await rig.claim();
    const { metadata } = await t.create('target', { ...SMALL, volumeName: `other-${t.to}` });
    await t.begin();
    await t.waits('TargetExists', 'Pending');
    await t.setQuota(t.to, 0);
    expect((await t.get('target')).metadata.uid).toBe(metadata.uid);
    await t.delete('target');
    await t.waits('QuotaExceeded', 'Pending');
    await t.isUndone();
    await t.setQuota(t.to, 1);
    await t.completes();
  });

  it('deleting the approval undoes it, and a new one starts it again', async () => {
    const t = await rig.claim();
    await t.beginUnderPod();
    await t.delete('approval');
    await t.isGone('approval');
    await t.waits('WaitingForApproval', 'Pending', ['request']);
    await t.isUndone();
    await t.delete('pod');
    await t.approve();
    await t.completes();
  });

  it('a withdrawal that the controller has yet to see stops the commit', async () => {
    const t = await rig.claim();
    const commit = rig.api.hold(
      'before',
      ({ path, body }) => path.includes(t.from) && body.includes('"phase":"Transferring"'),
    );
    await t.begin();
    await commit.hit;
    await t.delete('approval');
    commit.release();
    await t.isGone('approval');
    await t.isUndone();
  });

  it('deleting the request undoes it, and does not use the approval up', async () => {
    const t = await rig.claim();
    await t.beginUnderPod();
    await t.delete('request');
    await t.isGone('request');
    await t.isUndone();
    await t.waits('WaitingForRequest', 'Pending', ['approval']);
    await t.delete('pod');
    await t.ask();
    await t.completes();
  });

  it('a request that is removed by force leaves the source unlocked and retained, and the approval says so', async () => {
    const t = await rig.claim();
    await t.beginUnderPod();
    await t.patch('request', { metadata: { annotations: { 'interlock.dev/paused': 'true' } } });
    await t.delete('request');
    await t.patch('request', { metadata: { finalizers: null } });
    await t.fails('RequestRemoved', ['approval']);
    expect([(await t.get('source')).metadata.labels, await t.policy()]).toEqual([undefined, 'Retain']);
  });

  it("deleting the source fails it, and the owner's policy applies", async () => {
    const t = await rig.claim();
    rig.exempt.add(t.from);
    await t.beginUnderPod();
    await t.delete('source');
    await t.fails('SourceDeleted');
    await t.delete('pod');
    await eventually(async () => expect((await t.get('volume')).status.phase).toBe('Released'));
    expect(await t.policy()).toBe('Delete');
  });

  it.each([
    ['another UID', true],
    ['a later creation time', false],
  ])('a source with %s is not covered, and not touched', async (_, existed) => {
    const t = await Transfer.between(rig, 'PersistentVolumeClaim');
    if (existed) await t.create('source', SMALL);
    const { metadata } = await t.approve();
    if (existed) {
      await eventually(async () => expect((await t.get('approval')).status.sourceUID).toBeDefined());
      await t.delete('source');
      await t.isGone('source');
    } else await eventually(() => expect(Date.now()).toBeGreaterThan(Date.parse(metadata.creationTimestamp) + 1000));
    await t.makeClaim();
    await t.ask();
    await t.fails('SourceReplaced');
    await t.isUndone();
  });

  it('of two approved requests the first to lock wins; the other saves nothing, and fails once the source is gone', async () => {
    const t = await rig.claim();
    await t.beginUnderPod();
    const rival = await t.rival();
    await rival.begin();
    await rival.waits('SourceLocked', 'Pending');
    await t.delete('pod');
    await t.completes();
    await rival.fails('SourceDeleted');
    expect((await rival.get('request')).status.savedPolicy).toBeUndefined();
  });

  it('of two requests that start together exactly one completes', async () => {
    const t = await rig.claim();
    const both = [t, await t.rival()];
    await Promise.all(both.map((one) => one.approve()));
    await eventually(async () => {
      for (const one of both) expect((await one.get('approval')).status.sourceUID).toBeDefined();
    });
    await Promise.all(both.map((one) => one.ask()));
    const phases = () => Promise.all(both.map(async (one) => (await one.get('request')).status.phase));
    await eventually(async () => expect((await phases()).sort()).toEqual(['Complete', 'Failed']));
    await both[(await phases()).indexOf('Complete')].completes();
  });

  it('a terminating target namespace undoes it, and can go', async () => {
    const t = await rig.claim();
    await t.beginUnderPod();
    await t.delete('to');
    await t.isGone('request');
    await t.isUndone();
    await t.isGone('to');
  });

  it('a terminating source namespace fails it, and restores the policy', async () => {
    const t = await rig.claim();
    rig.exempt.add(t.from);
    await t.beginUnderPod();
    await t.delete('from');
    await t.fails('SourceNamespaceTerminating', ['request']);
    expect(await t.policy()).toBe('Delete');
  });

  it('a PV that someone deletes fails it, and keeps Retain', async () => {
    const t = await rig.claim();
    await t.beginUnderPod();
    await t.delete('volume');
    await t.fails('VolumeConflict');
    expect([await t.policy(), (await t.get('source')).metadata.labels]).toEqual(['Retain', undefined]);
  });
});

describe('after the commit point', () => {
  const isReservedFor = async (t: Transfer, namespace: string) => {
    const { claimRef, persistentVolumeReclaimPolicy } = (await t.get('volume')).spec;
    const reserved = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name: 'data' };
    expect([claimRef, persistentVolumeReclaimPolicy]).toEqual([reserved, 'Retain']);
  };
  const overQuota = async () => {
    const t = await rig.claim({ labels: { app: 'db' } });
    const held = await t.beginAndHoldDelete();
    await t.setQuota(t.to, 0);
    held.release();
    await t.waits('QuotaExceeded', 'Transferring');
    await isReservedFor(t, t.to);
    return t;
  };

  it('a pod that slips in keeps the source terminating, with the PV untouched', async () => {
    const t = await rig.claim();
    const held = await t.beginAndHoldDelete();
    await t.patch('source', { metadata: { labels: { [LOCK]: null, added: 'late' } } });
    await eventually(() => t.startPod());
    held.release();
    await t.waits('SourceInUse', 'Transferring');
    expect((await t.get('source')).metadata.deletionTimestamp).toBeDefined();
    expect((await t.get('volume')).spec.claimRef.uid).toBe(t.sourceUID);
    await t.delete('pod');
    expect((await t.completes()).metadata.labels).toEqual({ added: 'late' });
  });

  it('a full quota leaves the PV reserved; a claim that a StatefulSet makes again is left alone', async () => {
    const t = await overQuota();
    const { metadata } = await t.create('source', SMALL);
    await t.setQuota(t.to, 1);
    await t.completes();
    expect(await t.get('source')).toMatchObject({ metadata: { uid: metadata.uid }, status: { phase: 'Pending' } });
  });

  it('a namesake for another volume makes it wait, and one for no volume counts as the target', async () => {
    const t = await rig.claim();
    const held = await t.beginAndHoldDelete();
    await t.create('target', { ...SMALL, volumeName: `other-${t.to}` });
    held.release();
    await t.waits('TargetExists', 'Transferring');
    await isReservedFor(t, t.to);
    const creation = rig.api.hold(
      'before',
      ({ method, path }) => method === 'POST' && path.includes(`${t.to}/persistent`),
    );
    await t.delete('target');
    await creation.hit;
    const { metadata } = await t.create('target', SMALL);
    creation.release();
    expect((await t.completes()).metadata.uid).toBe(metadata.uid);
  });

  it('the request and the approval are held until it has finished', async () => {
    const t = await rig.claim();
    const held = await t.beginAndHoldDelete();
    for (const what of ['request', 'approval']) await t.delete(what);
    await t.waits('Transferring', 'Transferring');
    held.release();
    for (const what of ['request', 'approval']) await t.isGone(what);
    await t.isWith('target');
  });

  it('deleting the request of a target that cannot be made rolls it back', async () => {
    const t = await overQuota();
    await t.delete('request');
    await t.fails('RolledBack', ['approval']);
    expect((await t.isWith('source')).metadata.labels).toEqual({ app: 'db' });
  });

  it('a terminating target namespace rolls it back, and can go', async () => {
    const t = await overQuota();
    await t.delete('to');
    await t.fails('RolledBack', ['approval']);
    await t.isWith('source');
    await t.isGone('to');
  });

  it('a target whose namespace is deleted before the transfer has seen it bound is rolled back', async () => {
    const t = await rig.claim();
    const held = await t.beginAndHoldTarget();
    await t.delete('to');
    held.release();
    await t.fails('RolledBack', ['approval']);
    await t.isWith('source');
  });

  it('if neither namespace can take the claim, the PV is left retained and is named', async () => {
    const t = await overQuota();
    await t.setQuota(t.from, 0);
    await t.delete('request');
    await t.fails('VolumeStranded', ['approval']);
    expect((await t.get('approval')).status.error.message).toContain(`${t.from} is left`);
    await isReservedFor(t, t.from);
  });

  it('a terminating source namespace does not stop it', async () => {
    const t = await overQuota();
    await t.delete('from');
    await eventually(async () => expect((await t.get('approval')).metadata.deletionTimestamp).toBeDefined());
    await t.setQuota(t.to, 1);
    await t.completes(['request']);
  });

  it('a PV that someone points elsewhere is left as they set it', async () => {
    const t = await overQuota();
    await t.patch('volume', { spec: { claimRef: { name: 'rescue' } } });
    await t.fails('VolumeConflict');
    expect((await t.get('volume')).spec).toMatchObject({
      claimRef: { name: 'rescue' },
      persistentVolumeReclaimPolicy: 'Retain',
    });
  });
});
