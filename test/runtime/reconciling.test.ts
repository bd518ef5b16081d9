// The clock never moves unless a test says so. Whatever happens here has therefore waited for no backoff.
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { join } from 'node:path';
import { explain } from '../../src/explain/explain.js';
import { EffectFault } from '../../src/index.js';
import { KubeClient } from '../../src/kube/KubeClient.js';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { Runtime } from '../../src/runtime/Runtime.js';
import { type Cluster, EVENTS, eventually, startCluster } from '../support/cluster.js';
import { PausedClock } from '../support/PausedClock.js';

const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };
const clock = new PausedClock();
const letters: string[] = [];
const warnings: string[] = [];
let cluster: Cluster;
let client: KubeClient;
let stop: () => Promise<void>;

async function send({ to }) {
  if (to === 'nowhere') throw new EffectFault('Refused', 'no such address');
  letters.push(to);
}

function logOf(object = '') {
  const ignore = () => undefined;
  const warn = (_, message) => void warnings.push(`${object}: ${message}`);
  return { debug: ignore, info: ignore, warn, error: warn, child: (fields) => logOf(fields.object) };
}

beforeAll(async () => {
  cluster = await startCluster(join(PACKAGE_ROOT, 'test/fixtures/chores'));
  client = await KubeClient.fromKubeconfig(cluster.kubeconfig);
  const controller = cluster.project.controllers.get('chores');
  const runtime = new Runtime({
    client,
    clock,
    featureGates: new Map(),
    admissionPolicies: false,
    workers: 4,
    log: logOf(),
    controllers: [{ controller, settings: {}, start: () => ({ effects: { post: { send } } }) }],
  });
  const stopping = new AbortController();
  const running = runtime.run(stopping.signal);
  stop = async () => (stopping.abort(), await running, client.close());
  // A list that comes before the role has reached the authorizer is tried again.
  await eventually(async () => (await clock.advance(runtime.ready ? 0 : 500), expect(runtime.ready).toBe(true)));
});
afterEach(() => cluster.api.reset());
afterAll(async () => {
  await stop?.();
  await cluster?.stop();
});

const at = (name: string) => ({ namespace: 'default', name });
const chore = (name: string) => cluster.client.get(cluster.kind('Chore'), at(name));
const note = (name: string) => cluster.client.get(CONFIG_MAPS, at(name));
const edit = (name: string, spec) => cluster.client.patch(cluster.kind('Chore'), at(name), { spec });
const addChore = (name: string, spec, metadata = {}) =>
  cluster.client.create(cluster.kind('Chore'), {
    apiVersion: 'example.com/v1',
    kind: 'Chore',
    metadata: { ...at(name), ...metadata },
    spec,
  });
const addNote = (name: string, metadata = {}) =>
  cluster.client.create(CONFIG_MAPS, { metadata: { ...at(name), ...metadata }, data: { by: 'someone else' } });
const notesOf = async (name: string) =>
  (await cluster.client.list(CONFIG_MAPS, { namespace: 'default', labelSelector: `chore=${name}` })).items;
const reaches = (name: string, status) =>
  eventually(async () => expect((await chore(name)).status).toMatchObject(status));
const holds = (name: string, data) => eventually(async () => expect((await note(name)).data).toEqual(data));
const applyOf = (name: string) => (it) => it.method === 'PATCH' && it.path.includes(`/configmaps/${name}?`);

/** Resolves once the cache shows them. One watch brings all ConfigMaps in order, and a later one wakes its owner. */
async function addNotes(name: string, count: number) {
  const marker = `after-${name}`;
  await addChore(marker, { task: 'publish', data: { by: 'us' } });
  await holds(marker, { by: 'us' });
  await Promise.all(
    Array.from({ length: count }, (_, index) => addNote(`${name}-${index}`, { labels: { chore: name } })),
  );
  await cluster.client.patch(CONFIG_MAPS, at(marker), { data: { by: 'someone else' } });
  await holds(marker, { by: 'us' });
}

describe("a child's apply leaves alone someone else's object", () => {
  async function expectUntouched(name: string, stranger) {
    await reaches(name, { fault: 'AlreadyExists' });
    expect(await note(name)).toEqual(stranger);
  }

  test('that the cache has yet to show', async () => {
    cluster.api.stallWatches('configmaps');
    const stranger = await addNote('unseen');
    await addChore('unseen', { task: 'publish', data: { by: 'us' } });
    await expectUntouched('unseen', stranger);
  });

  test('that is made while the apply is on its way', async () => {
    const held = cluster.api.hold('before', applyOf('raced'));
    await addChore('raced', { task: 'publish', data: { by: 'us' } });
    await held.hit;
    const stranger = await addNote('raced');
    held.release();
    await expectUntouched('raced', stranger);
  });

  test('that takes the place of the child while the apply is on its way', async () => {
    await addChore('swapped', { task: 'publish', data: { by: 'us' } });
    await holds('swapped', { by: 'us' });
    const held = cluster.api.hold('before', applyOf('swapped'));
    await edit('swapped', { data: { by: 'us again' } });
    await held.hit;
    await cluster.client.delete(CONFIG_MAPS, at('swapped'));
    const stranger = await addNote('swapped');
    held.release();
    await expectUntouched('swapped', stranger);
  });

  test('and makes the child as soon as that object goes', async () => {
    const stranger = await addNote('freed');
    await addChore('freed', { task: 'publish', data: { by: 'us' } });
    await expectUntouched('freed', stranger);
    await cluster.client.delete(CONFIG_MAPS, at('freed'));
    await holds('freed', { by: 'us' });
  });
});

test("a field of a child's first apply goes when a later apply drops it", async () => {
  await addChore('slim', { task: 'publish', data: { kept: '1', dropped: '2' } });
  await holds('slim', { kept: '1', dropped: '2' });
  await edit('slim', { data: { dropped: null } });
  await holds('slim', { kept: '1' });
});

test('no child is made for an owner that is being deleted in the foreground, though the cache does not show that', async () => {
  await addChore('going', { task: 'publish', data: { by: 'us' } }, { finalizers: ['example.com/hold'] });
  await holds('going', { by: 'us' });
  // This second child keeps the garbage collector's finalizer on the owner.
  const { ownerReferences } = (await note('going')).metadata;
  await addNote('lingering', {
    finalizers: ['example.com/hold'],
    ownerReferences: ownerReferences.map((it) => ({ ...it, blockOwnerDeletion: true })),
  });
  cluster.api.stallWatches('chores');
  const checks = () =>
    cluster.api.exchanges.filter(
      ({ path, reply }) => path.includes('chores?') && reply?.includes('foregroundDeletion'),
    );
  await cluster.kubectl('delete', 'chore', 'going', '--cascade=foreground', '--wait=false');
  await cluster.client.delete(CONFIG_MAPS, at('going')).catch(() => undefined);
  await eventually(() => expect(checks()).not.toEqual([]));
  expect(cluster.api.exchanges.filter((it) => applyOf('going')(it) && it.status === 201)).toHaveLength(1);
  expect(await note('going')).toBeUndefined();
});

test('the steps after a delete act on the object, if a finalizer holds it', async () => {
  await addNote('held', { finalizers: ['example.com/hold'] });
  await addNotes('held', 0);
  await addChore('held', { task: 'release', target: 'held' });
  await reaches('held', { result: 'released' });
  expect(await note('held')).toBeUndefined();
});

describe('the step after a loop waits for every item, beyond the limit too', () => {
  test('if the loop deletes them', async () => {
    await addNotes('shred', 7);
    await addChore('shred', { task: 'shred' });
    await reaches('shred', { result: 'shredded' });
    expect(await notesOf('shred')).toEqual([]);
  });

  test('if they stay in the list', async () => {
    await addNotes('label', 7);
    await addChore('label', { task: 'label' });
    await reaches('label', { result: 'labelled' });
    expect((await notesOf('label')).map(({ metadata }) => metadata.labels.seen)).toEqual(Array(7).fill('yes'));
  });

  test('if it only calls, and then it calls once for each', async () => {
    await addNotes('announce', 5);
    await addChore('announce', { task: 'announce' });
    await reaches('announce', { result: 'announced' });
    expect(letters).toEqual([0, 1, 2, 3, 4].map((index) => `announce-${index}`));
  });
});

test('a long run of passes is slowed down only if it gets nowhere', async () => {
  await addNotes('busy', 90);
  await addChore('busy', { task: 'labelNext' });
  await addChore('spin', { task: 'spin' });
  await reaches('busy', { result: 'labelled' });
  await eventually(() => expect(warnings).toContain('default/spin: the object does not come to rest; slowing down'));
  await cluster.client.delete(cluster.kind('Chore'), at('spin'));
  expect(warnings.filter((it) => it.includes('busy'))).toEqual([]);
});

test('a deadline still wakes an object whose fault is final', async () => {
  await addChore('order', { task: 'order', until: new Date(clock.now() + 20_000).toISOString() });
  await reaches('order', { fault: 'Refused' });
  await eventually(() => expect(clock.pending).toContain(20_000));
  await clock.advance(20_000);
  await reaches('order', { result: 'expired' });
});

test.each(['100%', 'a/b', '..'])('a read of the name %s finds nothing', async (target) => {
  const name = `look-${Buffer.from(target).toString('hex')}`;
  await addChore(name, { task: 'look', target });
  await reaches(name, { result: 'nothing' });
});

describe('a request that the server calls malformed is a fault that the steps and the Events show', () => {
  async function expectShown(name: string) {
    await reaches(name, { fault: 'Invalid' });
    const fieldSelector = `regarding.name=${name},reason=Invalid`;
    await eventually(async () => expect((await cluster.client.list(EVENTS, { fieldSelector })).items).not.toEqual([]));
  }

  test('a read', async () => {
    void cluster.api.fail('before', ({ path }) => path.endsWith('/configmaps/odd'), 400);
    await addChore('bad-read', { task: 'look', target: 'odd' });
    await expectShown('bad-read');
  });

  test('a write', async () => {
    await addChore('bad-write', { task: 'publish', data: { 'no spaces': 'x' } });
    await expectShown('bad-write');
  });
});

test('an object whose write got no reply holds up only the reads that could find it', async () => {
  const lost = cluster.api.hold('after', applyOf('unknown'));
  cluster.api.stallWatches('configmaps');
  const asking = cluster.api.hold('before', ({ path }) => path.includes('configmaps?') && path.includes('unknown'));
  await addChore('unknown', { task: 'publish', data: { by: 'us' } });
  await lost.hit;
  lost.drop();
  await eventually(() => expect(warnings).toContain('default/unknown: row failed'));
  await addChore('bystander', { task: 'publish', data: { by: 'us' } });
  await asking.hit;
  await holds('bystander', { by: 'us' });
});

test('explain takes a failed read as the table does, with errorAs', async () => {
  const controller = cluster.project.controllers.get('chores');
  const self = { ...(await addChore('peek', { task: 'look', target: 'key' })), spec: { task: 'peek', target: 'key' } };
  void cluster.api.fail('before', ({ path }) => path.endsWith('/secrets/key'), 403);
  const { rows } = await explain(controller.tables[0], self, {
    client,
    controller,
    settings: {},
    fixedGates: new Map(),
  });
  expect(rows.map(({ name }) => name)).toEqual(['denied']);
});
