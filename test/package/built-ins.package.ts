import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { join } from 'node:path';
import { eventually, startCluster } from 'kube-interlock/testing';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';

let cluster;
beforeAll(async () => void (cluster = await startCluster({ project: join(PACKAGE_ROOT, 'test/fixtures/built-ins') })));
afterAll(() => cluster.stop());

const parent = (name, data) => cluster.apply({ kind: 'ConfigMap', metadata: { name }, data });
const outcomeOf = async (name) => (await cluster.get('ConfigMap', name)).metadata.labels?.outcome;

test("a condition on a Pod comes to rest, and claims no generation for the Pod's own controller", async () => {
  const spec = { containers: [{ name: 'a', image: 'a' }], readinessGates: [{ conditionType: 'example.com/gate' }] };
  await cluster.apply({ kind: 'Pod', metadata: { name: 'gated' }, spec });
  await cluster.kubectl('wait', 'pod/gated', '--for=condition=example.com/gate');
  await parent('later', { child: 'later' });
  await eventually(async () => expect(await outcomeOf('later')).toBe('Won'));
  expect(cluster.logs().match(/"row":"open-gate"/g)).toHaveLength(1);
  expect((await cluster.get('Pod', 'gated')).status.observedGeneration).toBeUndefined();
});

test('two tables keep their own fields of one Secret, and a key that is no longer applied goes', async () => {
  await parent('shared', { child: 'shared', revoked: 'soon' });
  await eventually(async () =>
    expect((await cluster.get('Secret', 'shared')).metadata.labels).toEqual({ decorated: 'yes' }),
  );
  await parent('shared', { child: 'shared' });
  await eventually(async () => expect((await cluster.get('Secret', 'shared')).data).toEqual({ child: btoa('shared') }));
  expect((await cluster.get('Secret', 'shared')).metadata).toMatchObject({
    labels: { decorated: 'yes' },
    ownerReferences: [{ name: 'shared' }],
  });
});

test('of two owners that want one child at once, one wins', async () => {
  await cluster.kill();
  for (const name of ['one', 'two']) await parent(name, { child: 'contested' });
  await cluster.restart();
  await eventually(async () =>
    expect([await outcomeOf('one'), await outcomeOf('two')].sort()).toEqual(['AlreadyExists', 'Won']),
  );
  expect(cluster.logs().match(/"object":"default\/(one|two)"[^\n]*"row done"/g)).toHaveLength(1);
});
