import { describe, expect, test } from '@jest/globals';
import { status } from '@grpc/grpc-js';
import { freePort } from '../../src/dev/freePort.js';
import { eventually } from '../support/cluster.js';
import { interlock } from '../support/interlock.js';
import { Replica } from '../support/Replica.js';
import { connect } from './client.js';
import { LEDGER, POOL, REQUIRED, TARGET, volume } from './objects.js';
import { type Site, VM, useRig } from './Site.js';

const rig = useRig('--set=storage-placement.podWait=12s', '--leader-elect', '--leader-elect-lease-duration=12s');
const it = test.concurrent;
const PIN = 'failure-domain.beta.vmware.com/node';
const INSTANCE = { 'appplatform.vmware.com/instance-id': 'one' };
const failure = (text: string | RegExp, code = status.UNKNOWN) => ({ code, details: expect.stringMatching(text) });
const ledgerOf = async (site: Site, name: string) =>
  (await site.get('StoragePool', name)).metadata.annotations?.[LEDGER] ?? '';

async function isTurnedDown(site: Site, name: string, marker: string, hosts?: string[] | null) {
  await expect(site.place(name, hosts)).rejects.toMatchObject(failure(marker));
  expect(await site.poolOf(name)).toBe(`FAILED_PLACEMENT-${marker}`);
}

test('with no labelled pool in the cluster, a claim is turned down', async () => {
  const site = await rig.site();
  await site.pool('a', '100Gi', { type: '' });
  await site.claim('data', '1Gi', { [PIN]: 'elsewhere' });
  await isTurnedDown(site, 'data', 'NotEnoughResources');
});

describe('placement', () => {
  it('answers false, and writes nothing, for a blank request and for a claim that is not for pools', async () => {
    expect([await rig.grpc.place('', 'x', []), await rig.grpc.place('x', '', [])]).toEqual([false, false]);
    for (const options of [{ hint: '' }, { hint: 'cns.vmware.com/vsan' }, { mode: 'Immediate' }]) {
      const site = await rig.site(options);
      await site.claim('data', '1Gi');
      expect([await site.place('data', null), await site.poolOf('data')]).toEqual([false, undefined]);
    }
  });

  it('fails, and writes nothing, if the claim or its class cannot be found', async () => {
    const site = await rig.site();
    await site.claim('classless', '1Gi', {}, { className: '' });
    await site.claim('misclassed', '1Gi', {}, { className: 'unknown' });
    for (const name of ['missing', '..', 'a/b', 'é %'])
      await expect(site.place(name)).rejects.toMatchObject({ code: status.UNKNOWN });
    await expect(site.place('classless')).rejects.toMatchObject(failure('names no StorageClass'));
    await expect(site.place('misclassed')).rejects.toMatchObject(failure('no StorageClass unknown'));
    expect([await site.poolOf('classless'), await site.poolOf('misclassed')]).toEqual([undefined, undefined]);
  });

  it('marks each kind of failure, and a success replaces the marker', async () => {
    const site = await rig.site();
    await site.pool('a', '1Gi');
    await site.claim('data', '1Gi', { 'volume.beta.kubernetes.io/storage-class': site.id }, { className: '' });
    await isTurnedDown(site, 'data', 'InvalidParams', null);
    await isTurnedDown(site, 'data', 'NotEnoughResources', []);
    await site.annotate('data', { [PIN]: 'elsewhere' });
    await isTurnedDown(site, 'data', 'InvalidConfiguration');
    await site.annotate('data', { [PIN]: null });
    await isTurnedDown(site, 'data', 'NotEnoughResources');
    await site.pool('b', 2 ** 30 + 1);
    expect([await site.place('data'), await site.poolOf('data')]).toEqual([true, 'b']);
  });

  it('keeps a pinned claim on its host, in any letter case and for an Immediate class', async () => {
    const site = await rig.site({ mode: 'Immediate', hint: 'cns.vmware.com/vsan,cns.vmware.com/vsan-sna' });
    await site.pool('near', '2Gi', { type: 'vsan-sna' });
    await site.pool('far', '9Gi', { hosts: ['far'] });
    await site.claim('data', '1Gi', { [PIN]: site.id.toUpperCase() });
    expect([await site.place('data', ['far', site.id]), await site.poolOf('data')]).toEqual([true, 'near']);
  });

  it('reads an integer capacity exactly, beyond what a double holds', async () => {
    const site = await rig.site();
    await site.pool('a', 1);
    const patch = '{"status":{"capacity":{"allocatableSpace":9007199254740993}}}';
    await rig.cluster.kubectl('patch', 'storagepool', site.named('a'), '--type=merge', `--patch=${patch}`);
    await site.claim('data', '8Pi');
    expect(await site.place('data')).toBe(true);
  });

  it('leaves a placed claim where it is, whatever a repeated call says', async () => {
    const site = await rig.site();
    await site.pool('a', '100Gi');
    await site.claim('data', '60Gi');
    await site.claim('stray', '1Gi', { [POOL]: 'gone' });
    await site.place('data');
    await site.pool('b', '200Gi');
    expect([await site.place('data'), await site.place('data', null), await site.poolOf('data')]).toEqual([
      true,
      true,
      'a',
    ]);
    await expect(site.place('stray')).rejects.toMatchObject(failure('does not exist'));
    expect(await site.poolOf('stray')).toBe('gone');
  });

  it('frees the room of a claim that is deleted, or whose annotation is removed', async () => {
    const site = await rig.site();
    await site.pool('a', '100Gi');
    for (const name of ['one', 'two', 'three']) await site.claim(name, '60Gi');
    await site.place('one');
    await site.delete('PersistentVolumeClaim', 'one');
    await eventually(() => site.place('two'));
    await site.annotate('two', { [POOL]: null });
    await eventually(() => site.place('three'));
    await isTurnedDown(site, 'two', 'NotEnoughResources');
  });

  it('holds the room of a bound claim until the capacity is refreshed, also if someone else placed it', async () => {
    const site = await rig.site();
    await site.pool('a', '100Gi');
    await site.claim('one', '60Gi', { [POOL]: site.named('a') });
    await site.claim('two', '60Gi');
    await eventually(async () => expect(await ledgerOf(site, 'a')).toContain('/one'));
    await site.bind('one');
    await eventually(async () => expect(await ledgerOf(site, 'a')).toContain('arrivedAt'));
    await isTurnedDown(site, 'two', 'NotEnoughResources');
    await site.patch('StoragePool', 'a', { status: { capacity: { allocatableSpace: '90Gi' } } });
    expect(await site.place('two')).toBe(true);
  });

  it('counts a planned move on its target', async () => {
    const site = await rig.site();
    await site.pool('a', '100Gi');
    await site.claim('moving', '60Gi', { [POOL]: 'elsewhere', [TARGET]: site.named('a') });
    await site.claim('data', '60Gi');
    await eventually(async () => expect(await ledgerOf(site, 'a')).toContain('/moving'));
    await isTurnedDown(site, 'data', 'NotEnoughResources');
  });

  it("keeps a StatefulSet's replicas on different hosts, unless one opts out", async () => {
    const site = await rig.site();
    const hosts = ['x', 'y', 'z'].map((host) => site.named(host));
    for (const [at, host] of hosts.entries()) await site.pool(String(at), `${9 - at}Gi`, { hosts: [host] });
    const selector = { matchLabels: { app: 'db' } };
    const template = {
      metadata: { labels: selector.matchLabels },
      spec: { containers: [{ name: 'db', image: 'db' }] },
    };
    const claims = Array.from({ length: 5 }, (_, at) => site.claim(`data-db-${at}`, '1Mi', {}, { labels: INSTANCE }));
    const made = await Promise.all(claims);
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: made[0].spec }];
    await site.create('StatefulSet', {
      metadata: { namespace: site.id, name: 'db' },
      spec: { replicas: 5, selector, template, volumeClaimTemplates },
    });
    await site.bind('data-db-0', hosts[0]);
    await site.bind('data-db-1', hosts[1]);
    await site.annotate('data-db-1', { 'volume.kubernetes.io/selected-node': null });
    await site.create('PersistentVolume', volume(site.named('no-affinity'), '1Mi', made[2]));
    await eventually(async () =>
      expect((await site.get('PersistentVolumeClaim', 'data-db-2')).spec.volumeName).toBeDefined(),
    );

    await isTurnedDown(site, 'data-db-3', 'HasSiblingReplicaBoundPVC', hosts.slice(0, 2));
    expect([await site.place('data-db-3', hosts), await site.poolOf('data-db-3')]).toEqual([true, '2']);
    await site.patch('PersistentVolumeClaim', 'data-db-4', {
      metadata: { labels: { 'psp.vmware.com/sibling-replica-check-opt-out': 'true' } },
    });
    await site.claim('data-db-last', '1Mi', {}, { labels: INSTANCE });
    for (const name of ['data-db-4', 'data-db-last'])
      expect([await site.place(name, hosts), await site.poolOf(name)]).toEqual([true, '0']);
  });
});

describe('a plan', () => {
  it('is the same over gRPC and from the command, and changes nothing', async () => {
    const site = await rig.site();
    for (const [name, room] of Object.entries({ old: '500Gi', a: '75Gi', b: '55Gi' })) await site.pool(name, room);
    const expected = {};
    for (const [size, target] of Object.entries({ '50Gi': 'b', '40Gi': 'a', '30Gi': 'a' })) {
      await site.claim(size.toLowerCase(), size, { [POOL]: site.named('old') });
      expected[(await site.bind(size.toLowerCase())).metadata.name] = site.named(target);
    }
    const plan = (name: string) => rig.grpc.call('GetStorageVMotionPlan', { storage_pool_name: name });
    const command = (...args: string[]) =>
      interlock('plan', `--kubeconfig=${rig.cluster.dev.info.kubeconfig}`, ...args);
    expect([await plan(site.named('old')), await plan(site.named('a'))]).toEqual([
      { sv_motion_plan: expected },
      { sv_motion_plan: {} },
    ]);
    const { stdout } = await command(site.named('old'), '--format=json');
    expect(Object.fromEntries(JSON.parse(stdout).map((move) => [move.volume, move.pool]))).toEqual(expected);
    expect([(await site.notes('50gi'))[TARGET], await ledgerOf(site, 'b')]).toEqual([undefined, '']);

    await site.delete('StoragePool', 'b');
    await expect(plan(site.named('old'))).rejects.toMatchObject(failure(`no plan exists.*${site.id}/40gi`));
    await expect(plan('')).rejects.toMatchObject(failure('name a StoragePool'));
    expect(await command('nowhere')).toMatchObject({
      status: 1,
      stderr: 'interlock: there is no StoragePool nowhere\n',
    });
    expect((await command()).status).toBe(2);
  });
});

describe('the look-ups', () => {
  const vmOf = (volumeID: string, nodeName: string) => rig.grpc.call('GetPodVMUUIDAnnotation', { volumeID, nodeName });
  async function withVolume() {
    const site = await rig.site();
    await site.claim('data', '1Gi');
    return { site, handle: (await site.bind('data')).spec.csi.volumeHandle };
  }
  const hasReadPod = (site: Site) =>
    eventually(() =>
      expect(rig.cluster.api.exchanges.some(({ path, reply }) => reply && path.endsWith(`${site.id}/pods/app`))).toBe(
        true,
      ),
    );

  it("give a node's annotation, even an empty one, and tell a missing key from a missing node", async () => {
    const site = await rig.site();
    await site.create('Node', { metadata: { name: site.id, annotations: { moid: 'host-7', empty: '' } } });
    const ask = (annotationKey: string, hostName = site.id) =>
      rig.grpc.call('GetHostAnnotation', { hostName, annotationKey });
    expect([await ask('moid'), await ask('empty')]).toEqual([{ annotationValue: 'host-7' }, { annotationValue: '' }]);
    for (const key of ['other', 'constructor', ''])
      await expect(ask(key)).rejects.toMatchObject(failure('no annotation', status.NOT_FOUND));
    for (const host of ['nowhere', '']) await expect(ask('moid', host)).rejects.toMatchObject(failure('no Node'));
  });

  it('wait for the pending pod on that node, and then for its VM, whatever its phase', async () => {
    const { site, handle } = await withVolume();
    await site.pod('elsewhere', 'data', { [VM]: 'wrong' }, 'other-node');
    const answer = vmOf(handle, site.id);
    await site.pod('app', 'data');
    await hasReadPod(site);
    await site.patch('Pod', 'app', { status: { phase: 'Running' }, metadata: { annotations: { [VM]: '' } } }, 'status');
    expect(await answer).toEqual({ vmuuidAnnotation: '' });
  });

  it('fail with UNKNOWN for no volume or no pod, and with NOT_FOUND for a pod that gets no VM', async () => {
    const { site, handle } = await withVolume();
    await site.pod('app', 'data');
    await Promise.all([
      expect(vmOf('unknown', site.id)).rejects.toMatchObject(failure('no PersistentVolume')),
      expect(vmOf(handle, 'other-node')).rejects.toMatchObject(failure('no pending pod')),
      expect(vmOf(handle, site.id)).rejects.toMatchObject(failure('got no annotation', status.NOT_FOUND)),
    ]);
  });

  it('stop when the caller cancels, and when the pod is deleted', async () => {
    const { site, handle } = await withVolume();
    await site.pod('app', 'data');
    const call = rig.grpc.stub.GetPodVMUUIDAnnotation({ volumeID: handle, nodeName: site.id }, () => undefined);
    await hasReadPod(site);
    call.cancel();
    await eventually(async () =>
      expect(await (await fetch(rig.cluster.dev.info.metrics)).text()).toContain(
        'procedure="pod-vm",result="Cancelled"',
      ),
    );
    const reread = rig.cluster.api.hold('after', ({ path }) => path.endsWith(`${site.id}/pods/app`));
    const answer = expect(vmOf(handle, site.id)).rejects.toMatchObject(failure('was deleted', status.NOT_FOUND));
    await reread.hit;
    await site.delete('Pod', 'app');
    reread.release();
    await answer;
  });
});

describe('under faults', () => {
  test('a failed list gives the marker Generic, but not one that only the sibling rule needs', async () => {
    const site = await rig.site();
    await site.pool('a', '9Gi');
    await site.claim('data-db-0', '1Gi', { [REQUIRED]: 'db' });
    await site.claim('huge', '1Ti');
    const failList = (plural: string) =>
      rig.cluster.api.fail(
        'before',
        ({ path }) => path.includes(`${plural}?limit=500`) && !path.includes('fieldSelector'),
      );
    const failed = [failList('storagepools'), failList(`${site.id}/persistentvolumeclaims`), failList('statefulsets')];
    await isTurnedDown(site, 'huge', 'Generic');
    await isTurnedDown(site, 'data-db-0', 'Generic');
    await site.patch('PersistentVolumeClaim', 'data-db-0', { metadata: { labels: INSTANCE } });
    expect(await site.place('data-db-0')).toBe(true);
    await Promise.all(failed);
  });

  test('a refusal keeps its cause when the marker cannot be written, and a failed write is no success', async () => {
    const site = await rig.site();
    await site.pool('a', '9Gi');
    await site.claim('data', '1Gi');
    const failPatch = (status = 500) =>
      rig.cluster.api.fail(
        'before',
        ({ method, path }) => method === 'PATCH' && path.includes(`${site.id}/persistentvolumeclaims`),
        status,
      );
    void failPatch(403);
    await expect(site.place('data')).rejects.toMatchObject(failure('cannot annotate'));
    expect(await ledgerOf(site, 'a')).toBe('');
    void failPatch();
    await expect(site.place('data', null)).rejects.toMatchObject(failure('InvalidParams'));
    void failPatch();
    await expect(site.place('data')).rejects.toMatchObject(failure('as the test planned'));
    expect([await site.poolOf('data'), await site.place('data')]).toEqual([undefined, true]);
  });

  test('calls at a leader with a frozen cache and at another replica never over-commit a pool, nor join two peers', async () => {
    const port = await freePort();
    const replica = await Replica.create([...rig.cluster.dev.info.run, `--set=storage-placement.port=${port}`]);
    const second = connect(`127.0.0.1:${port}`);
    try {
      await replica.ready();
      const [site, peers] = [await rig.site(), await rig.site()];
      for (const one of [site, peers]) await one.pool('a', '100Gi');
      const names = Array.from({ length: 10 }, (_, at) => `data-${at}`);
      for (const name of names)
        await Promise.all([site.claim(name, '30Gi'), peers.claim(name, '1Gi', { [REQUIRED]: 'db' })]);
      rig.cluster.api.stallWatches('storagepools');
      const placed = async (one: Site) => {
        await Promise.allSettled(names.map((name, at) => one.place(name, undefined, at % 2 ? second : rig.grpc)));
        const pools = await Promise.all(names.map((name) => one.poolOf(name)));
        return ['a', 'FAILED_PLACEMENT-NotEnoughResources'].map(
          (value) => pools.filter((pool) => pool === value).length,
        );
      };
      expect([await placed(site), await placed(peers), await replica.leads()]).toEqual([[3, 7], [1, 9], false]);
    } finally {
      rig.cluster.api.reset();
      second.stub.close();
      await replica.stop();
    }
  });

  test('a kill between the two writes keeps the room for that claim', async () => {
    const site = await rig.site();
    await site.pool('a', '100Gi');
    for (const name of ['one', 'two']) await site.claim(name, '60Gi');
    const held = rig.cluster.api.hold(
      'before',
      ({ method, path }) => method === 'PATCH' && path.includes('persistentvolumeclaims/one'),
    );
    const lost = site.place('one').catch(() => 'lost');
    await held.hit;
    await rig.kill();
    held.drop();
    await rig.run('--leader-elect=false');
    await isTurnedDown(site, 'two', 'NotEnoughResources');
    expect([await lost, await site.place('one')]).toEqual(['lost', true]);
  });
});
