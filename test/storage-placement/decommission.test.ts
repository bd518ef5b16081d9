import { afterEach, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Disks } from '../../src/controllers/storage-placement/Disks.js';
import model from '../../src/controllers/storage-placement/model.js';
import { VSphere } from '../../src/vsphere/VSphere.js';
import { eventually } from '../support/cluster.js';
import { interlock } from '../support/interlock.js';
import { POOL, TARGET } from './objects.js';
import { type Site, VM, useRig } from './Site.js';

// vCenter here is our simulator. One drain runs at a time in a cluster, and so do these tests.
const rig = useRig();
const ATTEMPTS = 'interlock.dev/migration-attempts';
const RELOCATE = 'CnsRelocateVolume';
afterEach(async () => {
  rig.cluster.api.reset();
  await rig.simulator('DELETE', '/faults');
});

/** A site whose pool `old` has a volume of each size, under the names v0, v1 and so on. */
async function withVolumes(sizes: string[], targets: Record<string, string> = { a: '100Gi' }) {
  const site = await rig.site();
  for (const [name, room] of Object.entries({ old: '500Gi', ...targets })) await site.pool(name, room);
  const handles = await Promise.all(sizes.map((size, at) => addVolume(site, `v${at}`, size)));
  return { site, handles };
}

async function addVolume(site: Site, name: string, size: string, pool = site.named('old')) {
  await site.claim(name, size, { [POOL]: pool });
  const { volumeHandle } = (await site.bind(name)).spec.csi;
  await rig.simulator('PATCH', `/volumes/${volumeHandle}`, { diskPath: `[${pool}] fcd/${volumeHandle}.vmdk` });
  return volumeHandle;
}

const setMode = (site: Site, decommMode: string | null, name = 'old') =>
  site.patch('StoragePool', name, { spec: { parameters: { decommMode } } });
const callsOf = async (method: string, handle: string) =>
  (await rig.simulator('GET', `/calls/${handle}`)).filter((call) => call.method === method).length;
const rowOf = async (site: Site) =>
  (
    await interlock(
      'explain',
      `storagepool/${site.named('old')}`,
      `--kubeconfig=${rig.cluster.dev.info.kubeconfig}`,
      '--feature-gates=DiskDecommission=true',
    )
  ).stdout;

/** The drain is over, with this result, and has left nothing on the pool. */
function ends(site: Site, diskDecomm, name = 'old') {
  return eventually(async () => {
    const { metadata, status } = await site.get('StoragePool', name);
    expect([status.diskDecomm, metadata.finalizers, metadata.annotations?.['interlock.dev/drain']]).toEqual([
      diskDecomm,
      undefined,
      undefined,
    ]);
  });
}

/** Each claim names the pool that has its disk, and no move is left. */
async function areOn(site: Site, handles: string[], pools: string[]) {
  for (const [at, handle] of handles.entries()) {
    expect((await rig.simulator('GET', `/volumes/${handle}`)).diskPath).toContain(`[${site.named(pools[at])}]`);
    expect(await site.poolOf(`v${at}`)).toBe(pools[at]);
    expect(Object.keys(await site.notes(`v${at}`)).filter((key) => key.includes('migrat'))).toEqual([]);
  }
}

test('a drain moves every volume, changes both annotations in one write, and its result goes with the mode', async () => {
  const { site, handles } = await withVolumes(['50Gi', '40Gi', '30Gi'], { a: '75Gi', b: '55Gi' });
  const isArrival = ({ method, body }) => method === 'PATCH' && body.includes(`"${POOL}":"${site.id}`);
  const failed = rig.cluster.api.fail('before', isArrival);
  await setMode(site, 'ensureAccessibility');
  await ends(site, { status: 'done' });
  await areOn(site, handles, ['b', 'a', 'a']);
  expect(JSON.parse((await failed).body).metadata.annotations[TARGET]).toBeNull();
  await site.claim('late', '10Gi');
  await expect(site.place('late')).rejects.toThrow('NotEnoughResources');
  await setMode(site, null);
  await ends(site, undefined);
});

test('no plan means fail with the reason, and a new request then starts afresh', async () => {
  const { site, handles } = await withVolumes(['50Gi'], { a: '50Gi' });
  await setMode(site, 'evacuateAll');
  await ends(site, { status: 'fail', reason: expect.stringMatching(`no plan exists.*${site.id}/v0`) });
  await setMode(site, null);
  await ends(site, undefined);
  await site.pool('b', '51Gi');
  await rig.simulator('POST', '/faults', { method: RELOCATE, fail: 'CnsFault', times: 3 });
  await setMode(site, 'evacuateAll');
  await ends(site, { status: 'done' });
  await areOn(site, handles, ['b']);
  expect(await callsOf(RELOCATE, handles[0])).toBe(4);
});

test('a claim that is placed but not yet bound holds off done, and other pools wait their turn', async () => {
  const { site } = await withVolumes([]);
  await site.claim('v0', '1Gi');
  await site.place('v0');
  const next = await withVolumes([]);
  await setMode(site, 'evacuateAll');
  await eventually(async () => expect(await rowOf(site)).toContain('await-volumes'));
  await setMode(next.site, 'evacuateAll');
  await eventually(async () => expect(await rowOf(next.site)).toContain('await-turn'));
  const { volumeHandle } = (await site.bind('v0')).spec.csi;
  for (const one of [site, next.site]) await ends(one, { status: 'done' });
  await areOn(site, [volumeHandle], ['a']);
});

test('a call that has reserved room and gets no further does not hold up the drain, and then decides again', async () => {
  const { site } = await withVolumes([]);
  await site.claim('v0', '1Gi');
  const annotating = rig.cluster.api.hold('before', ({ body }) => body.includes(`"${POOL}":"${site.named('old')}"`));
  const placing = site.place('v0');
  await annotating.hit;
  await setMode(site, 'evacuateAll');
  await ends(site, { status: 'done' });
  expect(await site.notes('v0')).toEqual({ 'interlock.dev/cancelled-placements': '1' });
  annotating.release();
  await placing;
  expect(await site.poolOf('v0')).toBe('a');
});

test('a cancel lets the running move end, starts no other, and writes no result', async () => {
  const { site, handles } = await withVolumes(['2Gi', '1Gi']);
  const arrival = rig.cluster.api.hold('before', ({ body }) => body.includes(`"${POOL}":"${site.id}`));
  await setMode(site, 'evacuateAll');
  await arrival.hit;
  await setMode(site, null);
  await eventually(async () => expect(await rowOf(site)).toMatch(/request +None/));
  arrival.release();
  await ends(site, undefined);
  await areOn(site, handles, ['a', 'old']);
});

test('a move that lands after a kill and a cancel is still noted on its claim', async () => {
  const { site, handles } = await withVolumes(['1Gi']);
  await rig.simulator('POST', '/faults', { method: RELOCATE, delayMs: 4000 });
  await setMode(site, 'evacuateAll');
  await eventually(async () => expect(await callsOf(RELOCATE, handles[0])).toBe(1));
  await rig.kill();
  await setMode(site, null);
  await rig.run('--set=storage-placement.settleTime=4s');
  await ends(site, undefined);
  await areOn(site, handles, ['a']);
});

test('at start every planned move is resumed; one that fails for the last time stops none of the others', async () => {
  const { site, handles } = await withVolumes(['1Gi', '1Gi', '1Gi'], { a: '100Gi', b: '10Gi' });
  await rig.kill();
  for (const name of ['v0', 'v1', 'v2']) await site.annotate(name, { [TARGET]: site.named('b') });
  await site.annotate('v0', { [ATTEMPTS]: '14' });
  await rig.simulator('PATCH', `/volumes/${handles[0]}`, { blocker: 'the disk has snapshots' });
  await rig.simulator('PATCH', `/volumes/${handles[1]}`, { diskPath: `[${site.named('b')}] moved.vmdk` });
  await setMode(site, 'evacuateAll');
  const began = Date.now();
  await rig.run();
  await eventually(async () => expect([await site.poolOf('v1'), await site.poolOf('v2')]).toEqual(['b', 'b']));
  await eventually(async () => {
    const { [ATTEMPTS]: attempts, 'interlock.dev/migration-due': due } = await site.notes('v0');
    expect([attempts, Date.parse(due) - began > 29_000]).toEqual(['15', true]);
  });
  await site.annotate('v0', { 'interlock.dev/migration-due': new Date().toISOString() });
  await ends(site, { status: 'fail', reason: expect.stringMatching(/v0 to .*-b: CnsFault: the disk has snapshots/) });
  await areOn(site, handles, ['old', 'b', 'b']);
  expect(await Promise.all(handles.map((handle) => callsOf(RELOCATE, handle)))).toEqual([2, 0, 1]);
});

test('a lost reply and a failed read only delay it, but a refused annotation fails it', async () => {
  const { site, handles } = await withVolumes(['1Gi']);
  const refused = rig.cluster.api.fail('before', ({ body }) => body.includes(`"${TARGET}":"`), 403);
  await setMode(site, 'evacuateAll');
  await refused;
  await ends(site, { status: 'fail', reason: expect.stringContaining('as the test planned') });
  await setMode(site, null);
  await ends(site, undefined);
  const unread = rig.cluster.api.fail(
    'before',
    ({ method, path }) => method === 'GET' && path.endsWith(site.named('a')),
  );
  await rig.simulator('POST', '/faults', { method: RELOCATE, loseReply: true });
  await setMode(site, 'evacuateAll');
  await unread;
  await ends(site, { status: 'done' });
  await areOn(site, handles, ['a']);
});

test("noAction detaches the pool's volumes from their pods' VMs, and no namesake's; an error fails it", async () => {
  const [{ site, handles }, other] = await Promise.all([withVolumes(['1Gi', '1Gi']), withVolumes(['1Gi'])]);
  await Promise.all([
    site.pod('app', 'v0', { [VM]: 'one' }),
    site.pod('no-vm', 'v1'),
    other.site.pod('app', 'v0', { [VM]: 'two' }),
  ]);
  await rig.simulator('PATCH', `/volumes/${handles[0]}`, { vm: 'one' });
  await rig.simulator('PATCH', `/volumes/${other.handles[0]}`, { vm: 'two' });
  await setMode(site, 'noAction');
  await ends(site, { status: 'done' });
  await areOn(site, handles, ['old', 'old']);
  expect((await rig.simulator('GET', `/volumes/${handles[0]}`)).vm).toBeUndefined();
  expect(await Promise.all([...handles, ...other.handles].map((handle) => callsOf('CnsDetachVolume', handle)))).toEqual(
    [1, 0, 0],
  );
  await rig.simulator('POST', '/faults', { method: 'CnsDetachVolume', fail: 'NotFound', level: 'volume' });
  await setMode(other.site, 'noAction');
  await ends(other.site, { status: 'fail', reason: expect.stringMatching(/cannot detach .*NotFound/) });
});

test('the model of vCenter answers as the real effects do on the simulator', async () => {
  const { site, handles } = await withVolumes(['1Gi']);
  const [volumeID] = handles;
  const vSphere = new VSphere(rig.cluster.flag('--set=storage-placement.vsphereConfig='), {});
  const disks = new Disks(() => vSphere);
  const urls = ['old', 'a'].map((name) => `ds:///vmfs/volumes/${site.named(name)}/`);
  const outside = { disks: { [volumeID]: { on: urls[0] } } };
  const steps = fc.record({
    method: fc.constantFrom('isOn', 'relocate', 'detach'),
    input: fc.record({
      volumeID: fc.constantFrom(volumeID, volumeID, 'unknown'),
      datastoreUrl: fc.constantFrom(...urls),
      vm: fc.constantFrom('one', 'two'),
    }),
    blocked: fc.boolean(),
  });
  const ending = async (call) =>
    Promise.resolve()
      .then(call)
      .catch((error) => error.fault ?? error);
  await rig.simulator('PATCH', '/server', { pageLimit: 5 });
  for (const { method, input, blocked } of fc.sample(steps, { seed: 6, numRuns: 60 })) {
    await rig.simulator('PATCH', `/volumes/${volumeID}`, { vm: 'one', blocker: blocked ? 'blocked' : null });
    Object.assign(outside.disks[volumeID], { vm: 'one', blocked });
    const real = await ending(() => disks[method](input, new AbortController()));
    const { vm } = await rig.simulator('GET', `/volumes/${volumeID}`);
    expect([real, vm]).toEqual([
      await ending(() => model.effects.disks[method](input, outside)),
      outside.disks[volumeID].vm,
    ]);
  }
  await vSphere.close();
});

test('an unknown mode starts nothing, and neither does any mode while the gate is off', async () => {
  const { site } = await withVolumes([]);
  await setMode(site, 'later');
  expect(await rowOf(site)).toContain('at-rest');
  await rig.kill();
  await setMode(site, 'evacuateAll');
  await rig.run('--feature-gates=DiskDecommission=false', '--log-level=debug');
  await eventually(() => expect(rig.cluster.logs()).toMatch(new RegExp(`${site.named('old')}.*"row":"at-rest"`)));
  await ends(site, undefined);
});
