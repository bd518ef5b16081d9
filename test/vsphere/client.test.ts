import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { X509Certificate } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { Catalog } from '../../src/vsphere/Catalog.js';
import { OutcomeUnknown, TransportError, VCenterFault } from '../../src/vsphere/errors.js';
import { Inventory } from '../../src/vsphere/Inventory.js';
import { Session } from '../../src/vsphere/Session.js';
import { startSimulator } from '../../src/vsphere/simulator/startSimulator.js';
import { parseXml } from '../../src/vsphere/xml.js';
import { eventually } from '../support/cluster.js';

const account = { user: 'CORP\\svc', password: ' <p&ss> "é"\r' };
const tls = await issueCertificate();
const { fingerprint, fingerprint256 } = new X509Certificate(tls.cert);
const { signal } = new AbortController();
setMaxListeners(0, signal);
const NEW_DISK = {
  backing: { form: 'new', datastore: { type: 'Datastore', value: 'd' }, capacityInMb: 1 },
  cluster: { id: 'c', flavor: 'VANILLA' },
  pv: { name: 'pv' },
  claim: { name: 'claim', namespace: 'ns' },
};

let simulator, catalog: Catalog, id: string;
const sessions: Session[] = [];
const tell = async (method: string, path: string, body?) =>
  (await fetch(simulator.url + path, { method, body: JSON.stringify(body) })).json();
const count = async (method: string) => (await tell('GET', '/calls')).filter((call) => call.method === method).length;
const unregister = (limit = signal) => catalog.unregister(id, 'CnsUnregisterVolumeEx', 'LEGACY_DISK', limit);

function connect(config = {}) {
  const thumbprint = fingerprint256.replaceAll(':', '');
  sessions.push(
    new Session({ host: '127.0.0.1', port: simulator.port, datacenters: [], ...account, thumbprint, ...config }),
  );
  return new Catalog(sessions.at(-1));
}

beforeEach(async () => {
  simulator = await startSimulator({ ...account, ...tls });
  catalog = connect();
  id = await catalog.create(NEW_DISK, signal);
});
afterEach(async () => {
  await Promise.all(sessions.splice(0).map((session) => session.close()));
  simulator.close();
});

test.each(['request', 'task', 'volume'])('a fault at %s level is a refusal with its type', async (level) => {
  await tell('POST', '/faults', { method: 'CnsUnregisterVolumeEx', fail: 'NoPermission', level });
  const error = await unregister().catch((thrown) => thrown);
  expect([error instanceof VCenterFault, error.type]).toEqual([true, 'NoPermission']);
});

test.each([
  ['a lost reply', { method: 'CnsUnregisterVolumeEx', loseReply: true }],
  ['an empty batch', { method: 'CnsUnregisterVolumeEx', omit: ['volumeResults'] }],
  ['a task that vanishes', { method: 'RetrievePropertiesEx', fail: 'ManagedObjectNotFound' }],
  ['a task that outlasts the deadline', { method: 'CnsUnregisterVolumeEx', delayMs: 60_000 }],
])('%s leaves the outcome unknown', async (_, injected) => {
  await tell('POST', '/faults', injected);
  await expect(unregister(AbortSignal.timeout(1500))).rejects.toBeInstanceOf(OutcomeUnknown);
});

test('a call that could not be sent is known to have done nothing', async () => {
  simulator.close();
  await expect(connect().acknowledge(id, signal)).rejects.toMatchObject({ constructor: TransportError, sent: false });
});

test.each(['fault', 'http'])(
  'a login that expires as a %s is made again once, for all callers',
  async (expireSessions) => {
    await tell('PATCH', '/server', { expireSessions });
    const found = await Promise.all(Array.from({ length: 8 }, () => catalog.query([id], signal)));
    expect([found.flat().length, await count('Login')]).toEqual([8, 2]);
  },
);

test('an expired login or a failed poll repeats the poll, and not the mutation', async () => {
  await tell('POST', '/faults', { method: 'CnsUnregisterVolumeEx', delayMs: 500 });
  await tell('POST', '/faults', { method: 'RetrievePropertiesEx', loseReply: true });
  const result = unregister();
  await eventually(async () => expect(await count('CnsUnregisterVolumeEx')).toBe(1));
  await tell('PATCH', '/server', { expireSessions: 'missingSet' });
  expect([(await result).volumeID, await count('CnsUnregisterVolumeEx'), await count('Login')]).toEqual([id, 1, 2]);
});

test('a wrong password is tried once, and is not in the error', async () => {
  const wrong = connect({ password: 'hunter2' });
  for (let tries = 0; tries < 3; tries += 1)
    await expect(wrong.pending(signal)).rejects.toThrow(/^InvalidLogin: 127.0.0.1 refused the login of CORP\\svc$/);
  expect(await count('Login')).toBe(2);
});

test('an untrusted certificate gets no request, and a SHA-1 thumbprint is accepted', async () => {
  const before = await tell('GET', '/calls');
  await expect(connect({ thumbprint: undefined }).pending(signal)).rejects.toThrow('not trusted');
  await expect(connect({ thumbprint: 'AB'.repeat(20) }).pending(signal)).rejects.toThrow(fingerprint256);
  expect(await tell('GET', '/calls')).toEqual(before);
  expect(await connect({ thumbprint: fingerprint.replaceAll(':', '') }).pending(signal)).toEqual([]);
});

test('a query follows the cursor, and sends at most 1000 IDs at once', async () => {
  const ids = [id, ...(await Promise.all(Array.from({ length: 4 }, () => catalog.create(NEW_DISK, signal))))];
  await tell('PATCH', '/server', { pageLimit: 2 });
  const found = await catalog.query(
    [...Array.from({ length: 1000 }, (_, index) => `unknown-${index}`), ...ids],
    signal,
  );
  expect([found.map(({ volumeID }) => volumeID), await count('CnsQueryVolume')]).toEqual([ids, 4]);
});

test('volumes that are asked for at once share a query, and each gets its own answer', async () => {
  const other = await catalog.create(NEW_DISK, signal);
  const found = await Promise.all([id, other, 'unknown', id].map((volumeID) => catalog.find(volumeID, signal)));
  expect([found.map((volume) => volume?.volumeID), await count('CnsQueryVolume')]).toEqual([
    [id, other, undefined, id],
    2,
  ]);
});

test('tasks that run at once share polls, and each gets its own result', async () => {
  const ids = await Promise.all(Array.from({ length: 20 }, () => catalog.create(NEW_DISK, signal)));
  const before = await count('RetrievePropertiesEx');
  const records = await Promise.all(ids.map((it) => catalog.unregister(it, 'CnsUnregisterVolumeEx', 'FCD', signal)));
  expect(records.map(({ volumeID }) => volumeID)).toEqual(ids);
  expect((await count('RetrievePropertiesEx')) - before).toBeLessThan(ids.length);
});

test('a datacenter is looked up once for many disks, and again after five seconds', async () => {
  connect({ datacenters: ['Datacenter'] });
  const inventory = new Inventory(sessions.at(-1));
  const { diskPath } = await catalog.find(id, signal);
  const [lookUps, polls] = [[], await count('RetrievePropertiesEx')];
  const clock = jest.spyOn(performance, 'now');
  try {
    for (const now of [0, 4900, 5100]) {
      clock.mockReturnValue(now);
      expect(await inventory.findDisk(diskPath, signal)).toMatchObject({ datacenter: 'Datacenter' });
      lookUps.push((await count('RetrievePropertiesEx')) - polls);
    }
  } finally {
    clock.mockRestore();
  }
  expect(lookUps).toEqual([1, 1, 2]);
});

test('a repeated register returns the ID that the disk has', async () => {
  expect(await catalog.create({ ...NEW_DISK, backing: { form: 'fcd', volumeID: id } }, signal)).toBe(id);
});

test('xsi:type is found by its namespace, and is not the plain type', () => {
  const xml = parseXml(
    '<a xmlns:odd="http://www.w3.org/2001/XMLSchema-instance"><b type="Task" odd:type="vim25:NotFound"/></a>',
  );
  expect([xml.first('b').xsiType, xml.first('b').attributes.type]).toEqual(['NotFound', 'Task']);
});
