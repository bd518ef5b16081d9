import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { CRDS, type Cluster, EVENTS, eventually, startCluster } from '../support/cluster.js';
import { Volume } from '../volume-ownership/Volume.js';

const CLUSTER_ROLES = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  plural: 'clusterroles',
  namespaced: false,
};
let cluster: Cluster;

beforeAll(async () => {
  cluster = await startCluster(undefined, ['volume-ownership', 'namespace-transfer', 'storage-placement']);
});
afterEach(() => cluster.dev.stopController('SIGKILL'));
afterAll(() => cluster?.stop());

const run = (...flags: string[]) => cluster.dev.startController([`--kubeconfig=${cluster.kubeconfig}`, ...flags]);
const readyz = async () => (await fetch(`${cluster.dev.info.health}/readyz?verbose`)).text();
const metrics = async () => (await fetch(cluster.dev.info.metrics)).text();
const allIsWell = () => eventually(async () => expect(await readyz()).not.toContain('[-]'));
const create = (kind: string, name: string, spec: object) =>
  cluster.client.create(cluster.kind(kind), {
    apiVersion: cluster.kind(kind).apiVersion,
    kind,
    metadata: { namespace: 'default', name },
    spec,
  });
const source = { kind: 'PersistentVolumeClaim', name: 'absent' };
const request = (name: string) =>
  create('StorageTransferRequest', name, {
    source: { ...source, namespace: 'default' },
    targetName: 'new',
    approvalName: name,
  });
const reasonOf = async (name: string) =>
  (await cluster.client.get(cluster.kind('StorageTransferRequest'), { namespace: 'default', name })).status
    ?.conditions[0].reason;

async function volumeWithVm() {
  const simulator = async (_: string, path: string) => (await fetch(cluster.dev.info.simulator + path)).json();
  const volume = await Volume.provision({ cluster, client: cluster.client, simulator }, {}, {});
  await volume.restsWithCsi();
  await volume.attach('vm-1');
  await volume.restsWithVm();
  return volume;
}

/** Takes away the right to watch a kind, and ends the watches that are open. Gives the way back. */
async function refuseWatch(plural: string) {
  const name = { name: 'interlock' };
  const { rules } = await cluster.client.get(CLUSTER_ROLES, name);
  const less = rules.map((rule) =>
    rule.resources[0] === plural ? { ...rule, verbs: rule.verbs.filter((verb) => verb !== 'watch') } : rule,
  );
  await cluster.client.patch(CLUSTER_ROLES, name, { rules: less });
  const asked = ['auth', 'can-i', 'watch', plural, '--as=system:serviceaccount:interlock-system:interlock'];
  await eventually(async () => expect((await cluster.kubectl(...asked)).stdout).toBe('no\n'));
  cluster.api.cutWatches();
  await eventually(async () => expect(await readyz()).toContain(`cannot watch resource "${plural}"`));
  return () => cluster.client.patch(CLUSTER_ROLES, name, { rules });
}

test('with a transfer CRD missing, volume ownership and its guards run, and transfers join when it appears', async () => {
  const name = { name: 'storagetransferapprovals.interlock.dev' };
  const { spec } = await cluster.client.get(CRDS, name);
  await cluster.kubectl('delete', 'crd', name.name);
  await run('--leader-elect');
  expect(await readyz()).toBe(
    `[-]namespace-transfer waits: the cluster has no kind StorageTransferApproval (${name.name})\n` +
      '[+]storage-placement ok\n[+]volume-ownership ok\n[+]admission ok\nok\n',
  );
  expect(await metrics()).toContain('interlock_controller_ready{controller="namespace-transfer"} 0');
  await request('early');
  await expect((await volumeWithVm()).deleteClaim()).rejects.toThrow('VM-managed');
  expect(await reasonOf('early')).toBeUndefined();

  await cluster.client.create(CRDS, { metadata: name, spec });
  await eventually(async () => expect(await reasonOf('early')).toBe('WaitingForApproval'));
  await allIsWell();
});

test('a refused watch shows in /readyz, a metric and an Event, and no table decides from its cache', async () => {
  await run();
  const restore = await refuseWatch('storagetransferapprovals');
  await create('StorageTransferApproval', 'unseen', { source, targetNamespace: 'default', requestName: 'unseen' });
  const writes = () =>
    cluster.api.exchanges.filter(({ method, path }) => method === 'PATCH' && path.includes('requests/unseen'));
  await request('unseen');
  expect(await metrics()).toContain('interlock_watch_failing{kind="StorageTransferApproval"} 1');
  await eventually(async () => {
    const { items } = await cluster.client.list(EVENTS, { namespace: 'interlock-system' });
    const event = {
      type: 'Warning',
      reason: 'WatchFailed',
      note: expect.stringContaining('is forbidden'),
      regarding: expect.objectContaining({ kind: 'Deployment', name: 'interlock' }),
    };
    expect(items).toContainEqual(expect.objectContaining(event));
  });
  await eventually(() => expect(cluster.logs()).toMatch(/default\/unseen.*cannot watch StorageTransferApproval/));
  await volumeWithVm();
  expect(writes()).toEqual([]);

  await restore();
  await eventually(async () => expect(await reasonOf('unseen')).toBe('SourceNotFound'));
  expect(writes()).not.toEqual([]);
  expect(JSON.stringify(writes())).not.toContain('WaitingForApproval');
  expect(await metrics()).toContain('interlock_watch_failing{kind="StorageTransferApproval"} 0');
});

test('a guard whose cache has failed counts as down, so its failurePolicy decides and not its onError', async () => {
  await run();
  const volume = await volumeWithVm();
  const restore = await refuseWatch('persistentvolumes');
  await expect(volume.deleteClaim()).rejects.toThrow(/failed calling webhook.*cannot watch PersistentVolume/);
  await restore();
  await allIsWell();
  await expect(volume.deleteClaim()).rejects.toThrow('VM-managed');
});

test('a replica that cannot reach the API server is not ready until it can', async () => {
  await run();
  const status = async () => (await fetch(`${cluster.dev.info.health}/readyz`)).status;
  await cluster.dev.cluster.stopApiServer();
  await eventually(async () => expect(await status()).toBe(503));
  await cluster.dev.cluster.startApiServer();
  await allIsWell();
  expect(await status()).toBe(200);
});

test('a static claim whose finalizers are removed still cannot be deleted under its VM', async () => {
  await run();
  const volume = await volumeWithVm();
  await volume.patch({ metadata: { annotations: { 'interlock.dev/paused': 'true' } } });
  await eventually(async () => expect(await metrics()).toContain('state="paused"'));
  const annotations = { 'volume.kubernetes.io/storage-provisioner': null };
  await volume.patchClaim({ metadata: { annotations, finalizers: null } });
  await expect(volume.deleteClaim()).rejects.toThrow(/unmarked-claim-deletion.*VM-managed/);
});

test('a controller whose port is taken stops no other, and serves when it is free', async () => {
  const squatter = createServer().listen(0, '127.0.0.1').unref();
  await once(squatter, 'listening');
  await run(`--set=storage-placement.port=${squatter.address().port}`);
  expect(await readyz()).toMatch(/\[-\]storage-placement waits: cannot serve gRPC.*\[\+\]volume-ownership ok/s);
  squatter.close();
  await allIsWell();
});
