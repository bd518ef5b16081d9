import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { EventRecorder } from '../../src/runtime/observability/EventRecorder.js';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { type Cluster, EVENTS, startCluster } from '../support/cluster.js';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster(join(PACKAGE_ROOT, 'test/fixtures/parcels'));
});
afterAll(() => cluster?.stop());

test.each([
  ['web-1.example.com', 'web-1.example.com'],
  ['system:node', 'system-node'],
  ['Upper_Case', 'upper-case'],
  ['-a.-b..c-.', 'a.b.c'],
  ['2001:db8::1', '2001-db8-1'],
  [':::', 'clusterrole'],
  ['名前', 'clusterrole'],
  ['a'.repeat(400), 'a'.repeat(230)],
  [`${'a'.repeat(229)}:b`, 'a'.repeat(229)],
])('an Event about %j is stored, and its repeat is counted', async (name, prefix) => {
  const [recorder, uid, warnings] = [new EventRecorder(cluster.client), randomUUID(), []];
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name, uid } };
  const event = { type: 'Normal', reason: 'Seen', note: 'seen' };
  const log = { warn: (fields) => warnings.push(fields) };
  for (let times = 0; times < 2; times += 1) await recorder.record(role, event, { controller: 'a', action: 'b' }, log);
  expect(warnings).toEqual([]);
  const { items } = await cluster.client.list(EVENTS, { fieldSelector: `regarding.uid=${uid}` });
  expect(items).toMatchObject([{ regarding: { name }, series: { count: 2 } }]);
  expect(items[0].metadata.name.replace(/\.[0-9a-f]{16}$/, '')).toBe(prefix);
});
