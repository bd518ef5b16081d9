import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { flattened } from '../../src/runtime/webhook/nesting.js';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { type Cluster, eventually, startCluster } from '../support/cluster.js';

const PARCELS = '/apis/example.com/v1/namespaces/default/parcels';
const TOO_DEEP = 'customs refuses an object that is nested more than 500 levels deep';
const TOO_LARGE = 'customs refuses a request whose review is larger than 7 MiB';
let cluster: Cluster;

/** As text, since JSON.stringify cannot go so deep. */
const parcel = (name: string, content: string, route = 'abroad', banned = true) =>
  `{"apiVersion":"example.com/v1","kind":"Parcel","metadata":{"name":"${name}"},` +
  `"spec":{"route":"${route}","banned":${banned},"content":${content}}}`;
/** Content that makes a parcel so many levels deep. */
const nested = (levels: number, [open, close] = ['[', ']']) => `${open.repeat(levels - 2)}1${close.repeat(levels - 2)}`;

async function create(text: string) {
  const file = join(cluster.dir, 'parcel.json');
  writeFileSync(file, text);
  const { status, stderr } = await cluster.kubectl('create', '--raw', PARCELS, '-f', file);
  return status === 0 ? 'stored' : stderr;
}

beforeAll(async () => {
  cluster = await startCluster(join(PACKAGE_ROOT, 'test/fixtures/parcels'), undefined, { admissionPolicies: false });
  await cluster.dev.startController();
  let tries = 0;
  await eventually(async () => expect(await create(parcel(`trial-${tries++}`, '1'))).toContain('it is banned'));
});
afterAll(() => cluster?.stop());

test('an object at the limit is judged by the rows', async () => {
  expect(await create(parcel('lists', nested(500)))).toContain('it is banned');
  // The managed fields repeat the maps, a few levels lower.
  expect(await create(parcel('maps', nested(495, ['{"a":', '}'])))).toContain('it is banned');
  expect(await create(parcel('fine', nested(500), 'abroad', false))).toBe('stored');
});

test.each([501, 9990])('an object that is %d levels deep is denied by a guard that fails open', async (levels) => {
  expect(await create(parcel(`deep-${levels}`, nested(levels)))).toContain(TOO_DEEP);
});

test('an update of an object that is too deep is denied', async () => {
  expect(await create(parcel('old', nested(501), 'home'))).toBe('stored');
  const change = { spec: { route: 'abroad', content: 1 } };
  await expect(
    cluster.client.patch(cluster.kind('Parcel'), { namespace: 'default', name: 'old' }, change),
  ).rejects.toThrow(TOO_DEEP);
});

test('a review that is too large is denied by a guard that fails open', async () => {
  // The API server writes each of these as six bytes.
  const body = JSON.parse(parcel('large', `"${'<'.repeat(1_300_000)}"`));
  await expect(cluster.client.request('POST', `${PARCELS}?dryRun=All`, body)).rejects.toThrow(TOO_LARGE);
});

test.each([
  ['a guarded object', 'parcels', 'CREATE', 'abroad', nested(100_000), TOO_DEEP],
  ['an object that does not match', 'parcels', 'CREATE', 'home', nested(100_000), undefined],
  ['another operation', 'parcels', 'DELETE', 'abroad', nested(100_000), undefined],
  ['another kind', 'letters', 'CREATE', 'abroad', nested(100_000), undefined],
  ['a large object of another kind', 'letters', 'CREATE', 'abroad', `"${'x'.repeat(8 << 20)}"`, undefined],
])('past a limit, only what concerns a guard is denied: %s', async (_, resource, operation, route, content, denial) => {
  const head = JSON.stringify({ uid: 'u', resource: { group: 'example.com', resource }, operation }).slice(0, -1);
  const body = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":${head},"object":${parcel('p', content, route)}}}`;
  const options = { method: 'POST', ca: await cluster.caBundle(), agent: false, headers: { connection: 'keep-alive' } };
  const url = `https://${cluster.flag('--webhook-bind-address=')}/validate`;
  const [reply] = await once(request(url, options).end(body), 'response');
  const { response } = await json(reply);
  expect([response.uid, response.allowed, response.status?.message]).toEqual(['u', !denial, denial]);
});

test('a match that compares two deep objects still sees whether they differ', () => {
  const around = (core: string) => flattened(JSON.parse(`{"a":${nested(10_000).replace('1', core)}}`));
  const cores = ['1', '"1"', 'null', '[]', '{}', '[[1],2]', '[[1,2]]', '["a"]', '{"a":1}', '{"b":1}', '{"a":1,"b":2}'];
  expect(new Set(cores.map((core) => JSON.stringify(around(core)))).size).toBe(cores.length);
  expect(JSON.stringify(around('{"a":1,"b":2}'))).toBe(JSON.stringify(around('{"b":2,"a":1}')));
});
