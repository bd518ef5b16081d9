import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Disks } from '../../src/controllers/storage-placement/Disks.js';
import { VSphere } from '../../src/vsphere/VSphere.js';
import { type Cluster, eventually, startCluster } from '../support/cluster.js';
import { start } from '../support/interlock.js';
import { DRIVER, FINALIZER, NAMESPACE, SIZE, isGreen } from '../volume-ownership/Volume.js';

const { signal } = new AbortController();
let cluster: Cluster, vcsim, vSphere: VSphere, config: string;

beforeAll(async () => {
  cluster = await startCluster(undefined, ['volume-ownership']);
  const binary = join(cluster.dir, 'vcsim');
  expect(await start(['go', 'build', '-C', 'test/interop/vcsim', '-o', binary, '.']).ended).toMatchObject({
    status: 0,
  });
  vcsim = start([binary]);
  await eventually(() => expect(vcsim.seen.stdout).toMatch(/^\d+ \S+\n/));
  config = join(cluster.dir, 'vcsim.conf');
  const section = [
    `port = ${parseInt(vcsim.seen.stdout)}`,
    'user = "CORP\\\\svc-k8s"',
    'password = "<&> é"',
    'datacenters = DC0',
    'insecure-flag = true',
  ];
  writeFileSync(config, ['[Global]', 'cluster-id = interop', '[VirtualCenter "127.0.0.1"]', ...section].join('\n'));
  vSphere = new VSphere(config, {});
}, 600_000);

afterAll(async () => {
  await vSphere?.close();
  await cluster?.stop();
  vcsim?.child.stdin.end();
  await vcsim?.ended;
});

test("a volume goes to a VM and back on govmomi's simulator, but only once FCD is chosen", async () => {
  const { client, kind, dev } = cluster;
  const [{ catalog, inventory }] = vSphere.vCenters();
  const [datastore] = await inventory.findDatastores('LocalDS_0', signal);
  const claim = { namespace: 'default', name: 'data' };
  const id = await catalog.create(
    {
      backing: { form: 'new', datastore, capacityInMb: 1 },
      cluster: { id: 'interop', flavor: 'VANILLA' },
      storagePolicyID: 'gold',
      pv: { name: 'pv' },
      claim,
    },
    signal,
  );
  const [listed] = await catalog.query([id], signal);
  const spec = {
    accessModes: SIZE.accessModes,
    capacity: { storage: '1Gi' },
    csi: { driver: DRIVER, volumeHandle: id },
  };
  await client.create(kind('PersistentVolume'), { metadata: { name: 'pv' }, spec });
  await client.create(kind('PersistentVolumeClaim'), {
    metadata: claim,
    spec: { ...SIZE, storageClassName: '', volumeName: 'pv' },
  });
  const name = { namespace: NAMESPACE, name: `cns-volume-${id}` };
  const info = () => client.get(kind('CsiVolumeInfo'), name);
  const setVms = (vms) => eventually(() => client.patch(kind('CsiVolumeInfo'), name, { spec: { vms } }));

  await dev.startController([`--set=volume-ownership.vsphereConfig=${config}`]);
  await setVms([{ vmName: 'vm-1' }]);
  await eventually(async () => expect((await info()).status.error).toMatch(/API 6.5 .*targetVolumeType=FCD/));
  await dev.stopController('SIGTERM');

  await dev.startController([
    `--set=volume-ownership.vsphereConfig=${config}`,
    '--set=volume-ownership.targetVolumeType=FCD',
  ]);
  await eventually(async () => expect([isGreen(await info()), (await info()).status.error]).toEqual([true, '']));
  expect(await info()).toMatchObject({
    metadata: { finalizers: [FINALIZER] },
    spec: { diskPath: listed.diskPath, diskUUID: expect.stringMatching(/^[-0-9a-f]{36}$/) },
  });
  expect(await catalog.query([id], signal)).toEqual([]);

  await setVms([]);
  await eventually(async () =>
    expect([(await info()).status, (await info()).metadata.finalizers]).toMatchObject([
      { ownership: 'CSIManaged', error: '' },
      undefined,
    ]),
  );
  expect(await catalog.query([id], signal)).toMatchObject([
    { volumeID: id, storagePolicyID: 'gold', clusters: expect.arrayContaining([{ id: 'interop', flavor: 'VANILLA' }]) },
  ]);
});

test('the client finds a datastore by its URL, and tells that a VM is missing or lacks a disk', async () => {
  const [{ catalog, inventory }] = vSphere.vCenters();
  const [datastore] = await inventory.findDatastores('LocalDS_0', signal);
  const spec = {
    cluster: { id: 'interop', flavor: 'VANILLA' },
    pv: { name: 'other' },
    claim: { namespace: '', name: '' },
  };
  const id = await catalog.create({ ...spec, backing: { form: 'new', datastore, capacityInMb: 1 } }, signal);
  const [{ datastoreUrl }] = await catalog.query([id], signal);
  expect(await inventory.findDatastoreByUrl(datastoreUrl, signal)).toEqual(datastore);
  expect(await inventory.findDatastoreByUrl('ds:///elsewhere/', signal)).toBeUndefined();
  expect(await inventory.findVm('00000000-0000-0000-0000-000000000000', signal)).toBeUndefined();
  const [, uuid] = vcsim.seen.stdout.split(/\s/);
  const vm = await inventory.findVm(uuid, signal);
  expect([vm.type, await inventory.hasDisk(vm, id, signal)]).toEqual(['VirtualMachine', false]);
  await expect(catalog.detach(id, vm, signal)).rejects.toMatchObject({ type: 'InvalidArgument' });
  await new Disks(() => vSphere).detach({ volumeID: id, vm: uuid }, { signal });
});

test("govmomi's simulator answers one poll for many tasks, and one query for many volumes", async () => {
  const [{ catalog, inventory, session }] = vSphere.vCenters();
  const [datastore] = await inventory.findDatastores('LocalDS_0', signal);
  const create = (name) =>
    catalog.create(
      {
        backing: { form: 'new', datastore, capacityInMb: 1 },
        cluster: { id: 'interop', flavor: 'VANILLA' },
        pv: { name },
        claim: { namespace: 'default', name },
      },
      signal,
    );
  const ids = [];
  for (let at = 0; at < 12; at += 1) ids.push(await create(`many-${at}`));
  const calls = jest.spyOn(session, 'call');
  const found = await Promise.all(ids.map((id) => catalog.find(id, signal)));
  const paths = await Promise.all(ids.map((id) => catalog.livePath(id, signal)));
  expect(found.map(({ volumeID }) => volumeID)).toEqual(ids);
  expect(new Set(paths).size).toBe(ids.length);
  const count = (name) => calls.mock.calls.filter(([{ method }]) => method === name).length;
  expect(count('CnsQueryVolume')).toBe(2);
  expect(count('RetrievePropertiesEx')).toBeLessThan(ids.length);
});

test("the client logs in again after the server has ended its session, and reads the server's faults", async () => {
  const [{ session, catalog }] = vSphere.vCenters();
  const before = await session.login();
  await session.call(
    { service: 'vim25', method: 'Logout', target: { type: 'SessionManager', value: 'SessionManager' } },
    signal,
  );
  await expect(catalog.unregister('unknown', 'CnsDeleteVolume', 'FCD', signal)).rejects.toMatchObject({
    type: 'NotFound',
  });
  expect((await session.login()).cookie).not.toBe(before.cookie);
  expect(await catalog.offersTwoPhase(signal)).toBe(false);
});
