import { afterEach, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import start from '../../src/controllers/volume-ownership/index.js';
import model from '../../src/controllers/volume-ownership/model.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { createLogger } from '../../src/runtime/observability/log.js';
import { startSimulator } from '../../src/vsphere/simulator/startSimulator.js';
import { VSphere } from '../../src/vsphere/VSphere.js';
import { scratchFolder } from '../support/cluster.js';

const account = { user: 'a@b', password: 'p' };
const context = { signal: new AbortController().signal };
const names = { pv: { name: 'pv' }, claim: { name: 'claim', namespace: 'ns' } };
const cleanUps = [];
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** The real effects, with one simulator for each host name. */
async function startEffects(...hosts: string[]) {
  const scratch = scratchFolder();
  const vsphereConfig = join(scratch.path, 'csi.conf');
  const simulators = await Promise.all(
    hosts.map(async () => startSimulator({ ...account, ...(await issueCertificate()) })),
  );
  const sections = hosts.map((host, index) => `[VirtualCenter "${host}"]\nport = ${simulators[index].port}`);
  writeFileSync(
    vsphereConfig,
    ['[Global]\ncluster-id = c\nuser = a@b\npassword = p\ninsecure-flag\ndatacenters = Datacenter', ...sections].join(
      '\n',
    ),
  );
  const settings = { vsphereConfig, unregisterWith: 'auto', targetVolumeType: 'LEGACY_DISK' };
  const { effects, stop } = start({ settings, log: createLogger('silent') });
  const driver = new VSphere(vsphereConfig, {});
  cleanUps.push(scratch.remove, ...simulators.map(({ close }) => close), stop, () => driver.close());
  const backing = { form: 'new', datastore: { type: 'Datastore', value: 'd' }, capacityInMb: 1 };
  const spec = { backing, cluster: { id: 'c', flavor: 'VANILLA' }, storagePolicyID: 'gold', ...names };
  return {
    cns: effects.cns,
    provision: (index = 0) => driver.vCenters()[index].catalog.create(spec, context.signal),
    tell: async (index: number, method: string, path: string, body?) =>
      (await fetch(simulators[index].url + path, { method, body: JSON.stringify(body) })).json(),
  };
}

test('with two vCenters, a volume goes back to its own, and one that is down hides nothing on the other', async () => {
  const { cns, provision, tell } = await startEffects('127.0.0.1', 'localhost');
  const [first, volumeID] = [await provision(0), await provision(1)];
  await tell(0, 'PATCH', '/server', { outage: 503 });
  const disk = await cns.locate({ volumeID }, context);
  expect(disk.vCenter).toBe('localhost');
  expect(await cns.survey({ volumeIDs: [first, volumeID] }, context)).toEqual([{ volumeID, listed: true }]);
  await cns.unregister({ volumeID, ...disk }, context);
  expect(await cns.listPending({}, context)).toMatchObject([{ volumeID, vCenter: 'localhost' }]);
  await expect(cns.isListed({ volumeID }, context)).rejects.toMatchObject({ fault: 'Unreachable' });
  await expect(cns.isListed({ volumeID, vCenter: 'renamed' }, context)).rejects.toMatchObject({ fault: 'Unusable' });
  expect(await cns.register({ volumeID, ...disk, ...names }, context)).toBe(volumeID);
});

test('two vCenters are each trusted by their own thumbprint, with odd passwords, and after a proxy outage that ends the session', async () => {
  const scratch = scratchFolder();
  const accounts = [
    { host: '127.0.0.1', user: 'CORP\\svc-k8s', password: 'a\\b#c;d"e' },
    { host: 'localhost', user: 'a@b', password: ' <&> é ' },
  ];
  const servers = await Promise.all(
    accounts.map(async (known) => {
      const tls = await issueCertificate();
      return {
        ...known,
        ...(await startSimulator({ ...known, ...tls })),
        thumbprint: new X509Certificate(tls.cert).fingerprint,
      };
    }),
  );
  const connect = (thumbprints: string[]) => {
    const sections = servers.map(({ host, port, user, password }, index) =>
      [
        `[VirtualCenter "${host}"]`,
        `port = ${port}`,
        `user = ${JSON.stringify(user)}`,
        `password = ${JSON.stringify(password)}`,
        `thumbprint = "${thumbprints[index]}"`,
      ].join('\r\n'),
    );
    writeFileSync(join(scratch.path, 'csi.conf'), sections.join('\r\n'));
    const vSphere = new VSphere(join(scratch.path, 'csi.conf'), {});
    cleanUps.push(() => vSphere.close());
    return () => Promise.all(vSphere.vCenters().map(({ catalog }) => catalog.pending(context.signal)));
  };
  cleanUps.push(scratch.remove, ...servers.map(({ close }) => close));
  const thumbprints = servers.map(({ thumbprint }) => thumbprint);
  await expect(connect(thumbprints.toReversed())()).rejects.toThrow('not the configured one');
  const ask = connect(thumbprints);
  expect(await ask()).toEqual([[], []]);
  const tell = (body) => fetch(`${servers[0].url}/server`, { method: 'PATCH', body: JSON.stringify(body) });
  await tell({ outage: 503 });
  await expect(ask()).rejects.toThrow('HTTP 503');
  await tell({ outage: null, expireSessions: 'fault' });
  expect(await ask()).toEqual([[], []]);
});

test("a disk's ID is found by its path on any page of the catalog, but not for another disk at that path", async () => {
  const { cns, provision, tell } = await startEffects('127.0.0.1');
  await tell(0, 'PATCH', '/server', { pageLimit: 2 });
  for (let others = 0; others < 4; others += 1) await provision();
  const volumeID = await provision();
  const disk = await cns.locate({ volumeID }, context);
  await cns.unregister({ volumeID, ...disk }, context);
  expect(await cns.listedAs(disk, context)).toBe('');
  await tell(0, 'PATCH', `/volumes/${volumeID}`, { inCatalog: true, newID: 'another-id' });
  expect(await cns.listedAs(disk, context)).toBe('another-id');
  expect(await cns.listedAs({ ...disk, diskUUID: '0'.repeat(32) }, context)).toBe('');
  expect(await cns.listedAs({ diskPath: '[no such datastore] a.vmdk' }, context)).toBe('');
});

test('the model gives what the real effects give on the simulator, for seeded random sequences', async () => {
  const { cns, provision, tell } = await startEffects('127.0.0.1');
  const methods = Object.keys(model.effects.cns);
  const anyStep = fc.record({
    action: fc.constantFrom(...methods, 'unregister', 'register', 'move', 'block', 'unblock', 'relist'),
    stalePath: fc.boolean(),
    storagePolicyID: fc.constantFrom('silver', undefined),
  });
  const outcomes = new Set<string>();
  const outcomeOf = (work) => (async () => ({ output: await work() }))().catch(({ fault }) => ({ fault }));
  const modelled = (key, value) =>
    ['vCenter', 'diskUUID', 'clusterID', 'clusterFlavor'].includes(key) ? undefined : value;
  const property = fc.asyncProperty(fc.array(anyStep, { minLength: 15, maxLength: 25 }), async (steps) => {
    const volumeID = await provision();
    const real = () => tell(0, 'GET', `/volumes/${volumeID}`);
    const firstPath = (await real()).diskPath;
    const disk = { id: volumeID, path: firstPath, listed: true, policy: 'gold' };
    for (const [index, { action, stalePath, storagePolicyID }] of steps.entries()) {
      const path = `[ds] ${volumeID}/${index}.vmdk`;
      const change = {
        move: [{ diskPath: path }, { path }],
        block: [{ blocker: 'snapshots' }, { blocked: true }],
        unblock: [{ blocker: null }, { blocked: false }],
        relist: [{ inCatalog: true }, { listed: true }],
      }[action];
      if (change) {
        await tell(0, 'PATCH', `/volumes/${volumeID}`, change[0]);
        Object.assign(disk, change[1]);
        continue;
      }
      const input = {
        volumeID,
        volumeIDs: [volumeID, 'unknown'],
        diskPath: stalePath ? firstPath : disk.path,
        diskType: 'LEGACY_DISK',
        storagePolicyID,
        ...names,
      };
      const expected = await outcomeOf(() => model.effects.cns[action](input, { disks: { disk } }));
      const actual = await outcomeOf(() => cns[action](input, context));
      expect(JSON.parse(JSON.stringify(actual, modelled))).toEqual(JSON.parse(JSON.stringify(expected, modelled)));
      const { inCatalog, pendingPath, registration } = await real();
      expect([inCatalog, pendingPath, registration?.storagePolicyID]).toEqual([
        disk.listed,
        disk.pendingPath,
        disk.policy,
      ]);
      outcomes.add(`${action} ${actual.fault ?? 'ok'}`);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
  expect([...outcomes]).toEqual(
    expect.arrayContaining([
      ...methods.map((name) => `${name} ok`),
      'locate Unusable',
      'unregister Refused',
      'register Unusable',
    ]),
  );
});
