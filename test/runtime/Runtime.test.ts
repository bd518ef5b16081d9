import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { parseAddress } from '../../src/api/flags/status.js';
import { EffectFault } from '../../src/index.js';
import { KubeClient } from '../../src/kube/KubeClient.js';
import { SharedCertificate } from '../../src/runtime/webhook/certificates.js';
import { createLogger } from '../../src/runtime/observability/log.js';
import { Runtime } from '../../src/runtime/Runtime.js';
import { type Cluster, eventually, startCluster } from '../support/cluster.js';
import { FLEET_ROOT } from '../support/fleet.js';

let cluster: Cluster;
let stop: () => Promise<void>;
const launches: string[] = [];
const aborted: string[] = [];

async function launch({ name }, { signal }) {
  launches.push(name);
  if (name === 'throws') throw new TypeError('a bug');
  if (name === 'closed') throw new EffectFault('Closed', 'for good');
  if (name === 'hangs') await new Promise(() => signal.addEventListener('abort', () => aborted.push(name)));
}

beforeAll(async () => {
  cluster = await startCluster(FLEET_ROOT, undefined, { admissionPolicies: false });
  const client = await KubeClient.fromKubeconfig(cluster.kubeconfig);
  const start = () => ({ effects: { dock: { launch } }, functions: { shout: (motto) => motto.toUpperCase() } });
  const runtime = new Runtime({
    client,
    featureGates: new Map(),
    admissionPolicies: false,
    workers: 4,
    log: createLogger('silent'),
    controllers: [{ controller: cluster.project.controllers.get('fleet'), settings: { settle: 200 }, start }],
    webhook: {
      address: parseAddress(cluster.flag('--webhook-bind-address=')),
      certificate: new SharedCertificate(client, { name: 'interlock', namespace: 'interlock-system' }, 86_400_000),
    },
    metricsAddress: parseAddress(cluster.flag('--metrics-bind-address=')),
  });
  const stopping = new AbortController();
  const running = runtime.run(stopping.signal);
  stop = async () => (stopping.abort(), await running, client.close());
  await eventually(() => expect(runtime.ready).toBe(true));
});
afterEach(() => cluster.api.reset());
afterAll(async () => {
  await stop?.();
  await cluster?.stop();
});

const at = (name: string) => ({ namespace: 'default', name });
const get = (kind: string, name: string) => cluster.client.get(cluster.kind(kind), at(name));
const remove = (kind: string, name: string) => cluster.client.delete(cluster.kind(kind), at(name));
const patch = (kind: string, name: string, body) => cluster.client.patch(cluster.kind(kind), at(name), body);
const create = (kind: string, name: string, body = {}, metadata = {}) =>
  cluster.client.create(cluster.kind(kind), {
    apiVersion: cluster.kind(kind).apiVersion,
    kind,
    metadata: { ...at(name), ...metadata },
    ...body,
  });
const hasStatus = (name: string, status) =>
  eventually(async () => expect((await get('Fleet', name)).status).toMatchObject(status));

describe('a table that the runtime has never heard of', () => {
  test('makes, repairs and prunes children, beyond the limit of one loop', async () => {
    const { metadata } = await create('Fleet', 'red', {
      spec: { ships: ['a', 'b', 'c', 'd', 'e'], cargo: '1Ki', motto: 'onward' },
    });
    await hasStatus('red', { ships: 5, motto: 'ONWARD', observedGeneration: 1 });
    expect(await get('ConfigMap', 'red-e')).toMatchObject({
      data: { bytes: '1024' },
      metadata: { ownerReferences: [{ uid: metadata.uid }] },
    });
    await remove('ConfigMap', 'red-a');
    await patch('ConfigMap', 'red-b', { data: { stowaway: 'yes' } });
    for (const ship of ['red-a', 'red-b'])
      await eventually(async () => expect((await get('ConfigMap', ship)).data).toEqual({ bytes: '1024' }));
    await patch('Fleet', 'red', { spec: { ships: ['a'] } });
    await hasStatus('red', { ships: 1, observedGeneration: 2 });
  });

  test('asks a dry run and an unwatched read again until they change', async () => {
    await create('ConfigMap', 'blue-a');
    await create('Secret', 'embargo-blue');
    await create('Fleet', 'blue', { spec: { ships: ['a'] } });
    await hasStatus('blue', { error: 'embargo' });
    await remove('Secret', 'embargo-blue');
    await hasStatus('blue', { error: 'blue-a is not admitted' });
    await remove('ConfigMap', 'blue-a');
    await hasStatus('blue', { ships: 1 });
  });

  test('wakes itself at a deadline', async () => {
    const expiresAt = new Date(Date.now() + 1500).toISOString();
    await create('Fleet', 'brief', { spec: { expiresAt } });
    await eventually(async () => expect(await get('Fleet', 'brief')).toBeUndefined());
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(expiresAt));
  });

  test('a malformed object, a throwing effect and a hanging one each fail alone; a final fault is not retried', async () => {
    await create('Fleet', 'malformed', { spec: { expiresAt: 'some day' } });
    for (const name of ['closed', 'throws', 'hangs', 'sound']) await create('Fleet', name, { spec: { launch: true } });
    await hasStatus('malformed', {
      error: expect.stringMatching(/^EvaluationError: schema\/fleet\/fleet.yaml:\d+:\d+: .*timestamp/),
    });
    await hasStatus('throws', { error: 'Error: dock.launch: a bug' });
    await hasStatus('hangs', { error: 'DeadlineExceeded: dock.launch: no result within 0.5 s' });
    await hasStatus('closed', { error: 'Closed: for good' });
    await hasStatus('sound', { launched: true });
    await eventually(() => expect(launches.filter((name) => name === 'throws').length).toBeGreaterThan(2));
    expect([launches.filter((name) => name === 'closed').length, aborted[0]]).toEqual([1, 'hangs']);
    expect(await (await fetch(cluster.dev.info.metrics)).text()).toMatch(
      /^controller_runtime_reconcile_total\{controller="fleet",result="error"\} [1-9]/m,
    );
  });
});

describe('the connection', () => {
  test('after a 410, a relist reports what was deleted, and what came back under a new UID', async () => {
    await create('Fleet', 'green', { spec: { ships: ['a'] } });
    await create('Fleet', 'reborn', { spec: {} });
    await Promise.all([hasStatus('green', { ships: 1 }), hasStatus('reborn', { ships: 0 })]);
    const resume = cluster.api.stallWatches('configmaps');
    await remove('ConfigMap', 'green-a');
    const expired = ['configmaps', 'fleets'].map((plural) =>
      cluster.api.fail('before', ({ path }) => path.includes(`/${plural}?watch`), 410),
    );
    const relist = cluster.api.hold('before', ({ path }) => path.includes('/fleets?limit'));
    cluster.api.cutWatches();
    resume();
    await Promise.all([...expired, relist.hit]);
    await remove('Fleet', 'reborn');
    await create('Fleet', 'reborn', { spec: { motto: 'again' } });
    relist.release();
    await hasStatus('reborn', { motto: 'AGAIN' });
    await eventually(async () => expect(await get('ConfigMap', 'green-a')).toBeDefined());
  });

  test.each([401, 429])('a request that gets %d is repeated, on the same connection', async (status) => {
    const client = await KubeClient.fromKubeconfig(cluster.kubeconfig);
    const before = cluster.api.connections;
    await create('Secret', `secret-${status}`);
    const refused = cluster.api.fail('before', ({ path }) => path.includes(`secret-${status}`), status);
    expect(await client.get(cluster.kind('Secret'), at(`secret-${status}`))).toMatchObject({ kind: 'Secret' });
    await refused;
    client.close();
    expect(cluster.api.connections).toBe(before + 1);
  });

  test('a list of several pages is whole, with its kind filled in and its text intact', async () => {
    const names = Array.from({ length: 520 }, (_, index) => `page-${index}`);
    for (let from = 0; from < names.length; from += 40) {
      await Promise.all(
        names.slice(from, from + 40).map((name) => create('ConfigMap', name, { data: { text: '€'.repeat(100) } })),
      );
    }
    const { items } = await cluster.client.list(cluster.kind('ConfigMap'), { namespace: 'default' });
    expect(items.filter(({ kind, data }) => kind === 'ConfigMap' && data?.text === '€'.repeat(100))).toHaveLength(520);
  });
});

describe('admission', () => {
  async function post(body: string, path = '/validate', method = 'POST') {
    const ca = await cluster.caBundle();
    const [response] = await once(
      request(`https://${cluster.flag('--webhook-bind-address=')}${path}`, {
        method,
        ca,
        agent: false,
        headers: { connection: 'keep-alive' },
      }).end(body),
      'response',
    );
    return [response.statusCode, await text(response)];
  }
  const review = (request) => JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });
  const guarded = (name: string, cargo: string) =>
    create('Fleet', name, { spec: { cargo } }, { labels: { guarded: 'yes' } });

  test('a guard denies with its message, and a fail-closed one also when it cannot decide', async () => {
    await eventually(() => guarded('light', '1Gi'));
    await expect(guarded('heavy', '1025Mi')).rejects.toMatchObject({
      code: 403,
      message: expect.stringContaining('heavy is too heavy'),
    });
    await expect(guarded('odd', 'lots')).rejects.toThrow(/cannot decide.*"lots" is not a quantity/);
  });

  test.each([
    ['no body', '', 400],
    ['text that is not JSON', '{"kind":', 400],
    ['JSON that is no review', 'null', 400],
    ['a review with no request', review(undefined), 400],
    ['a request with no uid', review({ resource: { resource: 'fleets' }, operation: 'CREATE' }), 400],
    [
      'an object that is none',
      review({ uid: 'u', resource: { resource: 'fleets' }, operation: 'CREATE', object: 5 }),
      400,
    ],
    ['an unknown operation', review({ uid: 'u', resource: { resource: 'fleets' }, operation: 'BOGUS' }), 400],
    ['eight megabytes', review({ uid: 'x'.repeat(8 << 20) }), 413],
  ])('%s gets a 4xx, and the server lives', async (_, body, status) => {
    expect((await post(body))[0]).toBe(status);
    const [ok, reply] = await post(review({ uid: 'u-1', resource: { resource: 'pods' }, operation: 'CREATE' }));
    expect([ok, JSON.parse(reply).response]).toEqual([200, { uid: 'u-1', allowed: true }]);
  });

  test('another path or method is refused', async () => {
    expect([(await post('', '/mutate'))[0], (await post('', '/validate', 'GET'))[0]]).toEqual([404, 405]);
  });
});
