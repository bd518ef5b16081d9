// One filter call over 5,000 nodes, against a real API server, for a snapshot that a tenth of them can restore.
// Then the memory and the longest stall that large calls cause.
import { Agent, request } from 'node:http';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { inBatches, timeEach, withCluster } from './benchCluster.js';
import { measureLargeCalls } from './largeFilterCalls.js';

const [NODES, CALLS] = [5000, 250];
const metadata = { namespace: 'default', name: 'data' };
const agent = new Agent({ keepAlive: true });

await withCluster('snapshot-topology', async ({ cluster, client, kind, create }) => {
  const labelsOf = (at) => ({ 'kubernetes.io/hostname': `node-${at}`, zone: `zone-${at % 10}` });
  await inBatches(NODES, (at) => create('Node', { metadata: { name: `node-${at}`, labels: labelsOf(at) } }));
  await create('StorageClass', {
    metadata: { name: 'late' },
    provisioner: 'none',
    volumeBindingMode: 'WaitForFirstConsumer',
  });
  const nodeAffinity = [{ matchLabelExpressions: [{ key: 'zone', values: ['zone-3'] }] }];
  await create('VolumeSnapshotContent', {
    metadata: { name: 'data' },
    spec: { source: {}, volumeSnapshotRef: metadata, nodeAffinity },
  });
  await create('VolumeSnapshot', { metadata, spec: { source: {} } });
  await client.patch(
    kind('VolumeSnapshot'),
    metadata,
    { status: { boundVolumeSnapshotContentName: 'data' } },
    { subresource: 'status' },
  );
  const dataSource = { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: 'data' };
  const size = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await create('PersistentVolumeClaim', { metadata, spec: { ...size, storageClassName: 'late', dataSource } });
  await cluster.startController();
  // For the control plane to digest the nodes.
  await sleep(20_000);

  const { items } = await client.list(kind('Node'));
  // The scheduler's order is none in particular.
  const names = items.map((_, at) => `node-${(at * 2311) % NODES}`);
  const measure = async (volumes, nodes, passing, calls = CALLS, before = undefined) => {
    const body = JSON.stringify({ Pod: { metadata, spec: { volumes } }, ...nodes });
    let last;
    const times = await timeEach(
      calls,
      async () => {
        const [reply] = await once(request(cluster.info.extender, { method: 'POST', agent }).end(body), 'response');
        last = Buffer.concat(await reply.toArray());
      },
      before,
    );
    const { NodeNames, Nodes } = JSON.parse(last);
    if ((NodeNames ?? Nodes.items).length !== passing) throw new Error('the wrong nodes passed');
    return times;
  };
  const restoring = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const plain = await measure([], { NodeNames: names }, NODES);
  const byName = await measure(restoring, { NodeNames: names }, NODES / 10);
  const touch = (at) =>
    client
      .patch(kind('Node'), { name: names[at] }, { metadata: { annotations: { bench: 'yes' } } })
      .then(() => sleep(20));
  const changing = await measure(restoring, { NodeNames: names }, NODES / 10, CALLS, touch);
  const whole = await measure(restoring, { Nodes: { items } }, NODES / 10, 50);
  const results = {
    'a pod with no claim': plain,
    'a restore': byName,
    'after a change to a node': changing,
    'with whole nodes': whole,
  };
  for (const [what, { text, median }] of Object.entries(results))
    console.log(`${what}: ${text}, ${(median / plain.median).toFixed(1)} times the first`);
  // For the ephemeral volumes of a pod with 1,000.
  await inBatches(1000, (at) =>
    create('PersistentVolumeClaim', {
      metadata: { ...metadata, name: `data-v${at}` },
      spec: { ...size, storageClassName: 'late', dataSource },
    }),
  );
  await measureLargeCalls(cluster, { metadata, spec: { volumes: restoring } }, NODES);
});
agent.destroy();
