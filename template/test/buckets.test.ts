import { expect, test } from '@jest/globals';
import { LoopbackServer } from 'kube-interlock/dev';
import { eventually, rowFor, startCluster, verifyTable } from 'kube-interlock/testing';

test('nothing is created before the finalizer is on', async () => {
  const held = { metadata: { finalizers: ['example.com/bucket'] }, spec: {} };
  expect(await rowFor('bucket', { self: { spec: {} } })).toBe('hold');
  expect(await rowFor('bucket', { self: held, facts: { exists: false } })).toBe('create');
});

test('the table survives crashes, lost replies and concurrent edits', async () => {
  expect(await verifyTable('bucket')).toEqual([]);
});

// Kubernetes releases its control plane for Linux alone.
(process.platform === 'linux' ? test : test.skip)('a Bucket comes and goes, against a stand-in store', async () => {
  const paths = new Set();
  const store = await new LoopbackServer(async ({ method, url }) => {
    if (method === 'PUT') paths.add(url);
    return { status: (method === 'DELETE' ? paths.delete(url) : paths.has(url)) ? 200 : 404 };
  }).start();
  const cluster = await startCluster({ settings: { 'buckets.endpoint': store.url } }).catch((error) => {
    store.stop();
    throw error;
  });
  try {
    await cluster.apply({ kind: 'Bucket', metadata: { name: 'photos' }, spec: { protected: true } });
    await cluster.kubectl('wait', 'bucket/photos', '--for=condition=Ready');
    expect(paths.size).toBe(1);
    // The API server takes a moment to learn of a new guard.
    await eventually(() =>
      expect(cluster.kubectl('delete', 'bucket/photos', '--dry-run=server')).rejects.toThrow('is protected'),
    );

    await cluster.patch('Bucket', 'photos', { spec: { protected: false } });
    await cluster.kubectl('delete', 'bucket/photos');
    expect(paths.size).toBe(0);
  } finally {
    await cluster.stop();
    store.stop();
  }
});
