import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Disks } from '../../src/controllers/storage-placement/Disks.js';
import { Cns } from '../../src/controllers/volume-ownership/Cns.js';
import { VSphere } from '../../src/vsphere/VSphere.js';
import { type Cluster, eventually, startCluster } from '../support/cluster.js';
import { start } from '../support/interlock.js';
import { DRIVER, FINALIZER, NAMESPACE, SIZE, isGreen } from '../volume-ownership/Volume.js';

const { signal } = new AbortController();
let cluster: Cluster, vcsim, vSphere: VSphere, config: string;
const others: VSphere[] = [];

/** What govmomi's finder makes of an item of `datacenters`: its ID and path, or "none". */
async function askFinder(item: string) {
  const from = vcsim.seen.stdout.length;
  vcsim.child.stdin.write(`${item}\n`);
  await eventually(() => expect(vcsim.seen.stdout.slice(from)).toMatch(/\n$/));
  return vcsim.seen.stdout.slice(from, -1);
}

function withDatacenters(datacenters: string) {
  const file = `${config}.${others.length}`;
  writeFileSync(file, `${readFileSync(config, 'utf8')}\ndatacenters = "${datacenters}"`);
  others.push(new VSphere(file, {}));
  return others.at(-1);
}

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
    `datacenters = ${(await askFinder('DC0')).split(' ')[0]}`,
    'insecure-flag = true',
  ];
  writeFileSync(config, ['[Global]', 'cluster-id = interop', '[VirtualCenter "127.0.0.1"]', ...section].join('\n'));
  vSphere = new VSphere(config, {});
}, 600_000);

afterAll(async () => {
  await Promise.all([vSphere, ...others].map((it) => it?.close()));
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

test("an item of datacenters means to us what it means to govmomi's finder", async () => {
  const [id] = (await askFinder('DC1')).split(' ');
  const found = [
    id,
    `Datacenter:${id}`,
    'DC0',
    '/DC0',
    'DC1',
    'F0/DC1',
    '/F0/DC1',
    './F0/DC1',
    'F0/DC1/',
    'F0//DC1',
  ].concat(['Zürich (1)', 'F0/eu west/Twin', 'F0/Twin', 'datacenter-99999', 'Z*', '/*/DC?', '*C1']);
  const refused = ['Twin', 'DC*', '/DC1', 'DC1/', 'eu west/Twin', 'dc1', 'F0', 'datacenter-424242', 'Z.rich (1)'];
  for (const item of [...found, ...refused]) {
    const ours = await withDatacenters(item)
      .vCenters()[0]
      .inventory.datacenters(signal)
      .then(
        ({ found: [{ reference, path }] }) => `${reference.value} /${path}`,
        (error) => (error.message.includes('has none of the datacenters') ? 'none' : error),
      );
    expect([item, ours, ours === 'none']).toEqual([item, await askFinder(item), refused.includes(item)]);
  }
});

test.each(['its ID', 'DC1', '/F0/DC1', ''])(
  'with datacenters = "%s" a disk on a datastore in a folder is found, and not its namesake in another datacenter',
  async (item) => {
    const chosen = withDatacenters(item === 'its ID' ? (await askFinder('DC1')).split(' ')[0] : item);
    const [{ catalog, inventory }] = chosen.vCenters();
    const create = async (datastore) => {
      const spec = { cluster: { id: 'interop', flavor: 'VANILLA' }, pv: { name: 'pv' }, claim: { name: '' } };
      const id = await catalog.create({ ...spec, backing: { form: 'new', datastore, capacityInMb: 1 } }, signal);
      return catalog.find(id, signal);
    };
    const datastores = await inventory.findDatastores('LocalDS_0', signal);
    expect(datastores).toHaveLength(item ? 1 : 2);
    const { volumeID, diskPath, datastoreUrl } = await create(datastores.at(-1));
    expect(await inventory.findDatastoreByUrl(datastoreUrl, signal)).toEqual(datastores.at(-1));
    expect(await inventory.livePath(volumeID, diskPath, signal)).toBe(diskPath);

    // This simulator's datastores are local folders.
    const [inOther] = await vSphere.vCenters()[0].inventory.findDatastores('LocalDS_0', signal);
    const namesake = join((await create(inOther)).datastoreUrl, diskPath.split('] ')[1]);
    mkdirSync(dirname(namesake), { recursive: true });
    writeFileSync(namesake, '');
    const cns = new Cns(chosen, { unregisterWith: 'auto', targetVolumeType: 'FCD' }, undefined);
    const { diskUUID } = await cns.locate({ volumeID }, { signal });
    expect(await inventory.findDisk(diskPath, signal, { uuid: diskUUID })).toMatchObject({ datacenter: 'F0/DC1' });
  },
);
