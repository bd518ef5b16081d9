import { describe, expect, test } from '@jest/globals';
import { eventually } from '../support/cluster.js';
import { useRig } from './Rig.js';
import { CLAIM_FINALIZER, FINALIZER, isGreen, readyOf } from './Volume.js';

const rig = useRig();
const MOVED = (volume) => `[datastore 2 <&é>] moved here/${volume.id}.vmdk`;

describe('with no faults', () => {
  test('a volume goes to a VM and back, with its ID, policy and metadata', async () => {
    const volume = await rig.withCsi({}, { labels: { app: 'db', constructor: 'odd-but-legal' } });
    const before = await volume.disk();
    expect(readyOf(await volume.info()).reason).toBe('InitialCSIManaged');
    await volume.attach('vm-1');
    const out = await volume.restsWithVm();
    expect(out.spec).toMatchObject({ diskPath: before.diskPath, diskUUID: before.uuid });
    expect(await volume.disk()).toMatchObject({ firstClass: false });
    await volume.detach();
    const back = await volume.restsWithCsi();
    expect([readyOf(back).reason, back.spec.diskPath]).toEqual(['RegisterSucceeded', before.diskPath]);
    expect((await volume.disk()).registration).toEqual({
      ...before.registration,
      entities: [
        { type: 'PERSISTENT_VOLUME_CLAIM', ...volume.claimName, labels: { app: 'db', constructor: 'odd-but-legal' } },
        { type: 'PERSISTENT_VOLUME', name: volume.pvName, labels: {} },
      ],
    });
  });

  test('the first cycle takes five writes, the next four, and neither reads from the server', async () => {
    const volume = await rig.withCsi();
    for (const expected of [5, 4]) {
      const from = rig.api.exchanges.length;
      await volume.attach('vm-1');
      await volume.restsWithVm();
      await volume.detach();
      await volume.restsWithCsi();
      await rig.quiesce();
      expect(
        rig.api.exchanges
          .slice(from)
          .filter(({ path }) => !/secrets|webhook/.test(path))
          .map(({ method, status }) => `${method} ${status}`),
      ).toEqual(Array(expected).fill('PATCH 200'));
    }
    expect(rig.api.connections).toBe(1);
  });

  test('a cycle takes ten SOAP calls, and no pass over the PV', async () => {
    // An audit that meets the volume in mid-cycle asks about it again.
    await rig.restart('sweepInterval=1h');
    const volume = await rig.withVm();
    await volume.detach();
    await volume.restsWithCsi();
    const passesOverPvs = async () =>
      /reconcile_time_seconds_count\{controller="volume-info-creation"\} (\d+)/.exec(
        await (await fetch(rig.cluster.dev.info.metrics)).text(),
      )[1];
    const [from, passes] = [rig.cns.exchanges.length, await passesOverPvs()];
    await volume.attach('vm-1');
    await volume.restsWithVm();
    await volume.detach();
    await volume.restsWithCsi();
    // The datacenter is looked up by the clock.
    const calls = rig.cns.exchanges
      .slice(from)
      .filter(({ body }) => !body.includes('<path>childEntity</path>'))
      .map(({ body }) => /Body><(\w+)/.exec(body)[1]);
    const asTask = (method) => [method, 'RetrievePropertiesEx'];
    expect(calls).toEqual([
      ...['CnsQueryVolume', ...asTask('CnsQueryVolumeInfo'), 'QueryVirtualDiskUuid'],
      ...[...asTask('CnsUnregisterVolumeEx'), 'CnsAcknowledgeUnregister'],
      ...['QueryVirtualDiskUuid', ...asTask('CnsCreateVolume')],
    ]);
    expect(await passesOverPvs()).toBe(passes);
  });

  test('a spec change that keeps the owner takes one status write and changes nothing in CNS', async () => {
    const volume = await rig.withVm();
    for (const edit of [() => volume.attach('vm-1', 'vm-2'), () => volume.attach('vm-2')]) {
      const before = volume.writes().length;
      await edit();
      await volume.restsWithVm();
      expect(volume.writes().slice(before).map(volume.statusWrite)).toEqual([true]);
    }
    expect(
      ['CnsUnregisterVolumeEx', 'CnsAcknowledgeUnregister', 'CnsCreateVolume'].map(
        (method) => volume.calls(method).length,
      ),
    ).toEqual([1, 1, 0]);
    const resting = await rig.withCsi();
    await resting.patch({ spec: { diskPath: '[datastore1] refreshed.vmdk' } });
    expect(readyOf(await resting.restsWithCsi()).reason).toBe('InitialCSIManaged');
  });

  test("other parties' finalizers, owners, annotations and conditions stay", async () => {
    const volume = await rig.withCsi();
    const info = await volume.info();
    const namespace = await rig.client.request('GET', '/api/v1/namespaces/default');
    const owner = { apiVersion: 'v1', kind: 'Namespace', name: 'default', uid: namespace.metadata.uid };
    const theirs = {
      type: 'Backed',
      status: 'True',
      reason: 'Nightly',
      message: '',
      lastTransitionTime: '2020-01-01T00:00:00Z',
    };
    await volume.patch({
      metadata: { finalizers: ['example.com/hold'], annotations: { a: 'b' }, ownerReferences: [owner] },
    });
    await volume.patch({ status: { conditions: [theirs, ...info.status.conditions] } }, 'status');
    await volume.attach('vm-1');
    await volume.restsWithVm();
    await volume.detach();
    const { metadata, status } = await volume.restsWithCsi();
    expect(metadata).toMatchObject({
      finalizers: ['example.com/hold'],
      annotations: { a: 'b' },
      ownerReferences: [owner, { name: volume.pvName }],
    });
    expect(status.conditions[0]).toEqual(theirs);
    expect((await volume.claim()).metadata.finalizers).toEqual(['kubernetes.io/pvc-protection', CLAIM_FINALIZER]);
  });
});

describe('races', () => {
  test('a cache that lags behind our own writes causes no second unregister', async () => {
    const volume = await rig.withCsi();
    const locate = rig.cns.hold('before', volume.call('CnsQueryVolumeInfo'));
    await volume.attach('vm-1');
    await locate.hit;
    const resume = rig.api.stallWatches('csivolumeinfos');
    locate.release();
    await volume.restsWithVm();
    await volume.patchClaim({ metadata: { labels: { wake: 'up' } } });
    await rig.quiesce();
    resume();
    await rig.quiesce();
    expect([
      isGreen(await volume.info()),
      volume.calls('CnsUnregisterVolumeEx').length,
      volume.writes().length,
    ]).toEqual([true, 1, 4]);
  });

  test.each([
    ['the finalizer and path', 'finalizerWrite', 0],
    ['the green status', 'statusWrite', 1],
  ])('a detach just before the write of %s is never covered by a green', async (_, write, unregisters) => {
    const volume = await rig.withCsi();
    const held = rig.api.hold('before', volume[write]);
    await volume.attach('vm-1');
    const exchange = await held.hit;
    await volume.detach();
    held.release();
    await eventually(() => expect(exchange.status).toBe(409));
    await volume.restsWithCsi();
    expect(volume.writes().filter(({ status, body }) => status === 200 && body.includes('VMManaged'))).toEqual([]);
    expect(volume.calls('CnsUnregisterVolumeEx')).toHaveLength(unregisters);
  });

  test('a VM that comes while the register is in flight gets green only after another unregister', async () => {
    const volume = await rig.withVm();
    const register = rig.cns.hold('after', volume.call('CnsCreateVolume'));
    await volume.detach();
    await register.hit;
    await volume.attach('vm-2');
    register.release();
    await volume.restsWithVm();
    expect(volume.calls('CnsUnregisterVolumeEx')).toHaveLength(2);
  });

  test('a CsiVolumeInfo that is being deleted starts no hand-over', async () => {
    const volume = await rig.withCsi();
    await volume.patch({ metadata: { finalizers: ['example.com/hold'] } });
    await volume.deleteInfo();
    await volume.attach('vm-1');
    await volume.waits('BeingDeleted');
  });

  test('a finalizer that someone removes is put back', async () => {
    const volume = await rig.withVm();
    await volume.patch({ metadata: { finalizers: null } });
    await volume.patchClaim({ metadata: { finalizers: null } });
    await volume.restsWithVm();
    await eventually(async () => expect((await volume.claim()).metadata.finalizers).toContain(CLAIM_FINALIZER));
  });
});

describe('failures', () => {
  test.each([
    ['fails', 'before'],
    ['lands but loses its reply', 'after'],
  ] as const)('a green status write that %s is made good with no second unregister', async (_, when) => {
    const volume = await rig.withCsi();
    const failed = rig.api.fail(when, volume.statusWrite);
    await volume.attach('vm-1');
    await failed;
    await volume.restsWithVm();
    expect(volume.calls('CnsUnregisterVolumeEx')).toHaveLength(1);
  });

  test('an acknowledgement is retried until it lands, and green waits for it', async () => {
    const volume = await rig.withCsi();
    await volume.planFault({ method: 'CnsAcknowledgeUnregister', fail: 'SystemError', times: 2 });
    await volume.attach('vm-1');
    await volume.fails('CSIManaged', /SystemError/);
    await volume.restsWithVm();
    expect([volume.calls('CnsAcknowledgeUnregister').length, volume.calls('CnsUnregisterVolumeEx').length]).toEqual([
      3, 1,
    ]);
  });

  test('a refused unregister is reported, backs off, rewrites nothing, and succeeds when the blocker goes', async () => {
    const volume = await rig.withCsi();
    await volume.changeDisk({ blocker: 'the disk has snapshots' });
    await volume.attach('vm-1');
    const first = await volume.fails('CSIManaged', new RegExp(`${volume.id}.*CnsFault.*snapshots`));
    const delays = () =>
      [...rig.cluster.logs().matchAll(new RegExp(`${volume.id}.*"retryInMs":(\\d+)`, 'g'))].map(([, ms]) => Number(ms));
    await eventually(() => expect(delays().slice(0, 2)).toEqual([1000, 2000]));
    expect((await volume.info()).metadata.resourceVersion).toBe(first.metadata.resourceVersion);
    await volume.changeDisk({ blocker: null });
    await volume.restsWithVm();
  });

  test('the time of the Ready condition moves only when its status does', async () => {
    const volume = await rig.withCsi();
    const old = { ...readyOf(await volume.info()), lastTransitionTime: '2020-01-01T00:00:00Z' };
    await volume.patch({ status: { conditions: [old] } }, 'status');
    await volume.attach('vm-1');
    expect(readyOf(await volume.restsWithVm()).lastTransitionTime).toBe(old.lastTransitionTime);
    await volume.planFault({ method: 'CnsCreateVolume', fail: 'CnsFault', level: 'volume' });
    await volume.detach();
    expect(readyOf(await volume.fails('VMManaged', /CnsFault/)).lastTransitionTime).not.toBe(old.lastTransitionTime);
    await volume.restsWithCsi();
  });

  test('when the VM gives up after a refusal, the finalizer goes, but only once CNS confirms that it has the volume', async () => {
    const volume = await rig.withCsi();
    await volume.changeDisk({ blocker: 'changed-block tracking is on' });
    await volume.attach('vm-1');
    await volume.fails('CSIManaged', /changed-block/);
    await rig.simulator('PATCH', '/server', { outage: 503 });
    await volume.detach();
    expect((await volume.fails('CSIManaged', /503/)).metadata.finalizers).toEqual([FINALIZER]);
    await rig.simulator('PATCH', '/server', { outage: null, expireSessions: 'fault' });
    await volume.restsWithCsi();
  });

  test('a register that yields another ID fails naming both, keeps the finalizer, and is never green again', async () => {
    const volume = await rig.withVm();
    volume.exempt = true;
    await volume.changeDisk({ inCatalog: true, newID: 'another-id' });
    await volume.detach();
    const info = await volume.fails('VMManaged', new RegExp(`another-id.*${volume.id}`));
    expect(info.metadata.finalizers).toEqual([FINALIZER]);
    expect(info.metadata.annotations).toMatchObject({
      'interlock.dev/registered-as': 'another-id',
      'interlock.dev/registered-at': info.spec.diskPath,
    });
    await volume.attach('vm-2');
    await volume.fails('VMManaged', /lists the disk as another-id/);
    expect(await rig.simulator('GET', '/volumes/another-id')).toMatchObject({ inCatalog: true });
  });

  test('a disk that came back under another ID with no register of ours is not green for the next VM', async () => {
    const volume = await rig.withVm();
    volume.exempt = true;
    await volume.changeDisk({ inCatalog: true, newID: 'unasked-id' });
    await volume.attach('vm-2');
    await volume.fails('VMManaged', /lists the disk as unasked-id/);
    expect(volume.calls('CnsCreateVolume')).toEqual([]);
  });

  test('an edited volume ID is reported, and neither CNS nor the other volume is touched', async () => {
    const [volume, other] = [await rig.withCsi(), await rig.withCsi()];
    const before = await other.info();
    await volume.patch({ spec: { volumeID: other.id, vms: [{ vmName: 'vm-1' }] } });
    await volume.fails('CSIManaged', /does not match the name/);
    await rig.quiesce();
    expect(rig.cns.exchanges.filter(({ body }) => body.includes(volume.id) || body.includes(other.id))).toEqual([]);
    expect(await other.info()).toEqual(before);
    await volume.patch({ spec: { volumeID: volume.id } });
    await volume.restsWithVm();
  });
});

describe('the path', () => {
  test('a dead one fails and keeps the finalizer, until it is corrected', async () => {
    const volume = await rig.withVm();
    await volume.changeDisk({ diskPath: MOVED(volume) });
    await volume.detach();
    expect((await volume.fails('VMManaged', /no disk at/)).metadata.finalizers).toEqual([FINALIZER]);
    await volume.patch({ spec: { diskPath: MOVED(volume) } });
    expect((await volume.restsWithCsi()).spec.diskPath).toBe(MOVED(volume));
  });

  test("one that now holds another volume's disk registers nothing", async () => {
    const [volume, other] = [await rig.withVm(), await rig.withVm()];
    const { diskPath } = await volume.disk();
    await volume.changeDisk({ diskPath: MOVED(volume) });
    await other.changeDisk({ diskPath });
    await volume.detach();
    expect((await volume.fails('VMManaged', /no disk at/)).metadata.finalizers).toEqual([FINALIZER]);
    expect(volume.calls('CnsCreateVolume')).toEqual([]);
  });

  test('a wrong one that led to another listed volume is forgotten once it is corrected', async () => {
    const [volume, other] = [await rig.withVm(), await rig.withCsi()];
    const wrong = { diskPath: (await other.disk()).diskPath, vms: null };
    await volume.patch({ metadata: { annotations: { 'interlock.dev/located-uuid': null } }, spec: wrong });
    await volume.fails('VMManaged', new RegExp(`registered the disk as ${other.id}`));
    await volume.patch({ spec: { diskPath: (await volume.disk()).diskPath, vms: [{ vmName: 'vm-2' }] } });
    await volume.restsWithVm();
  });

  test('a destroyed disk lets its claim go by the way that the error names', async () => {
    const volume = await rig.withVm();
    await rig.simulator('DELETE', `/volumes/${volume.id}`);
    volume.exempt = true;
    await volume.detach();
    await volume.fails('VMManaged', /delete this object and then remove its finalizer/);
    await volume.deleteInfo();
    await volume.patch({ metadata: { finalizers: null } });
    await eventually(volume.deleteClaim);
    await eventually(async () => expect(await volume.claim()).toBeUndefined());
  });

  test('a move just before the unregister is taken from the pending record', async () => {
    const volume = await rig.withCsi();
    const unregister = rig.cns.hold('before', volume.call('CnsUnregisterVolumeEx'));
    await volume.planFault({ method: 'CnsUnregisterVolumeEx', loseReply: true });
    await volume.attach('vm-1');
    await unregister.hit;
    await volume.changeDisk({ diskPath: MOVED(volume) });
    unregister.release();
    expect((await volume.restsWithVm()).spec.diskPath).toBe(MOVED(volume));
  });

  test('one that was refreshed after the unregister is not replaced by the older record', async () => {
    const volume = await rig.withCsi();
    const unregister = rig.cns.hold('after', volume.call('CnsUnregisterVolumeEx'));
    await volume.attach('vm-1');
    await unregister.hit;
    await volume.changeDisk({ diskPath: MOVED(volume) });
    await volume.patch({ spec: { diskPath: MOVED(volume) } });
    unregister.release();
    expect((await volume.restsWithVm()).spec.diskPath).toBe(MOVED(volume));
  });

  test('an unregister that reports none keeps the stored one, and with none stored there is no green', async () => {
    const volume = await rig.withCsi();
    await volume.planFault({ method: 'CnsUnregisterVolumeEx', omit: ['backingDiskPath', 'diskUUID'] });
    await volume.attach('vm-1');
    const { diskPath } = (await volume.restsWithVm()).spec;
    await volume.patch({ spec: { diskPath: null } });
    await volume.fails('VMManaged', /path is unknown/);
    await volume.patch({ spec: { diskPath } });
    await volume.restsWithVm();
  });

  test('a disk that is destroyed in mid hand-over is not shown as green', async () => {
    const volume = await rig.withCsi();
    const unregister = rig.cns.hold('before', volume.call('CnsUnregisterVolumeEx'));
    await volume.attach('vm-1');
    await unregister.hit;
    await rig.simulator('DELETE', `/volumes/${volume.id}`);
    unregister.release();
    await volume.fails('CSIManaged', /there is no disk at/);
  });
});

describe('other generations of vCenter', () => {
  test.each([
    ['9.2', [], 'CnsUnregisterVolume', false],
    ['two-phase', ['unregisterWith=CnsUnregisterVolume'], 'CnsUnregisterVolume', false],
    ['9.1', ['targetVolumeType=FCD'], 'CnsUnregisterVolume', true],
    ['8.0', ['targetVolumeType=FCD'], 'CnsDeleteVolume', true],
  ])('%s with %j goes out by %s, and comes back the way it left', async (profile, settings, method, firstClass) => {
    await rig.simulator('PATCH', '/server', { profile });
    if (settings.length > 0) await rig.restart(...settings);
    const volume = await rig.withVm();
    expect([volume.calls(method).length, (await volume.disk()).firstClass]).toEqual([1, firstClass]);
    if (firstClass) await rig.restart();
    await volume.detach();
    await volume.restsWithCsi();
  });

  test('a first-class disk with no record of how it left comes back by its ID on an older server', async () => {
    await rig.simulator('PATCH', '/server', { profile: '9.1' });
    await rig.restart('targetVolumeType=FCD');
    const volume = await rig.withVm();
    await volume.patch({ metadata: { annotations: null }, spec: { vms: null } });
    await volume.restsWithCsi();
  });

  test.each(['9.1', '8.0'])('%s is refused by default, with the setting that would allow it', async (profile) => {
    await rig.simulator('PATCH', '/server', { profile });
    const volume = await rig.withCsi();
    await volume.attach('vm-1');
    const info = await volume.fails('CSIManaged', /old volume ID.*targetVolumeType=FCD/);
    expect([info.metadata.finalizers, (await volume.disk()).inCatalog]).toEqual([undefined, true]);
    await volume.detach();
  });
});

test('the vCenter password is in no log line and no object', async () => {
  await rig.simulator('PATCH', '/server', { profile: 'two-phase' });
  await rig.restart('--log-level=debug');
  await rig.withVm();
  expect(rig.cns.exchanges.some(({ body }) => body.includes(rig.password))).toBe(true);
  expect(rig.cluster.logs() + JSON.stringify(rig.api.exchanges)).not.toContain(rig.password);
});
