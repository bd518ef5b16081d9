import { expect, test } from '@jest/globals';
import { SUPERVISOR_KEY, useSite } from './Site.js';

const site = useSite();
const context = { signal: new AbortController().signal };
const INVENTORY = ['eu/west/DC 1', 'Archive', 'eu/Twin', 'us/Twin'];

test.each(['datacenter-1', 'DC 1', 'eu/west/DC 1', '/eu/west/DC 1', '', 'Archive, gone, DC 1'])(
  'with datacenters = "%s" a volume leaves CNS, comes back by its URL, and moves to another datastore',
  async (datacenters) => {
    await site.tell('PATCH', '/server', { datacenters: INVENTORY, pageLimit: 2 });
    await site.tell('POST', '/datastores', { url: 'ds:///other/' });
    site.write({ datacenters });
    const { cns, disks } = site.start();
    const volumeID = await site.provision();
    const disk = await cns.locate({ volumeID }, context);
    await cns.unregister({ volumeID, ...disk }, context);
    expect(await cns.diskExists({ diskPath: disk.diskPath, diskUUID: disk.diskUUID }, context)).toBe(true);
    expect(await cns.register({ volumeID, ...disk, ...site.names }, context)).toBe(volumeID);
    await disks.relocate({ volumeID, datastoreUrl: 'ds:///other/' }, context);
    expect(await site.tell('GET', `/volumes/${volumeID}`)).toMatchObject({
      inCatalog: true,
      diskPath: expect.stringMatching(/^\[other\]/),
    });
  },
);

test.each([
  ['gone', 'no datacenter is "gone". It has /Archive (datacenter-2), /eu/Twin (datacenter-3)'],
  ['Twin', '"Twin" could be any of /eu/Twin (datacenter-3), /us/Twin (datacenter-4)'],
])('with datacenters = "%s" a disk does not seem gone, and doctor gives the cause', async (datacenters, cause) => {
  await site.tell('PATCH', '/server', { datacenters: INVENTORY });
  site.write({ datacenters });
  const { cns, diagnose } = site.start();
  await expect(cns.diskExists({ diskPath: '[datastore1] a.vmdk' }, context)).rejects.toThrow(cause);
  expect(await diagnose()).toContainEqual({ level: 'error', message: expect.stringContaining(cause) });
});

test('a name that is both at the top and in a folder means the one at the top', async () => {
  await site.tell('PATCH', '/server', { datacenters: ['DC', 'eu/DC'] });
  site.write({ datacenters: 'DC' });
  expect((await site.start().diagnose())[1].message).toMatch(/datacenters \/DC \(datacenter-1\)$/);
});

test('doctor names the datacenters in use and warns of one that is missing, for drains too', async () => {
  expect(await site.start().diagnoseDrains()).toEqual([]);
  site.write({ datacenters: 'datacenter-1, gone' }, SUPERVISOR_KEY);
  const { diagnose, diagnoseDrains } = site.start();
  const expected = [
    { level: 'ok', message: expect.stringContaining('/Datacenter (datacenter-1)') },
    { level: 'warning', message: expect.stringContaining('no datacenter is "gone"') },
  ];
  expect([(await diagnose()).slice(1), await diagnoseDrains()]).toEqual([expected, expected]);
});

test('a datacenter that refuses a search hides no disk in another, and makes none seem gone', async () => {
  await site.tell('PATCH', '/server', { datacenters: INVENTORY });
  site.write({});
  const { cns } = site.start();
  const { diskPath } = await site.tell('GET', `/volumes/${await site.provision()}`);
  await site.tell('POST', '/faults', { method: 'QueryVirtualDiskUuid', fail: 'NoPermission' });
  expect(await cns.diskExists({ diskPath }, context)).toBe(true);
  await site.tell('POST', '/faults', { method: 'QueryVirtualDiskUuid', fail: 'NoPermission' });
  await expect(cns.diskExists({ diskPath: '[datastore1] a.vmdk' }, context)).rejects.toThrow('NoPermission');
});
