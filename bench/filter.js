// One filter call over 5,000 nodes, against a real API server, for a snapshot that a tenth of them can restore.
import { Agent, request } from 'node:http';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { inBatches, timeEach, withCluster } from './benchCluster.js';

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
  await sleep(5000);

  const { items } = await client.list(kind('Node'));
  // The scheduler's order is none in particular.
  const names = items.map((_, at) => `node-${(at * 2311) % NODES}`);
  const measure = (volumes, nodes, passing, calls = CALLS) => {
    const body = JSON.stringify({ Pod: { metadata, spec: { volumes } }, ...nodes });
    return timeEach(calls, async () => {
      const [reply] = await once(request(cluster.info.extender, { method: 'POST', agent }).end(body), 'response');
      const { NodeNames, Nodes } = await json(reply);
      if ((NodeNames ?? Nodes.items).length !== passing) throw new Error('the wrong nodes passed');
    });
  };
  const restoring = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const plain = await measure([], { NodeNames: names }, NODES);
  const byName = await measure(restoring, { NodeNames: names }, NODES / 10);
  const whole = await measure(restoring, { Nodes: { items } }, NODES / 10, 50);
  console.log(`a pod with no claim, by name: ${plain.text}`);
  console.log(`a restore, by name: ${byName.text}, ${(byName.median / plain.median).toFixed(1)} times that`);
  console.log(`a restore, whole nodes: ${whole.text}, ${(whole.median / plain.median).toFixed(1)} times that`);
});
agent.destroy();
