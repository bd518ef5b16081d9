import type { DevPlugin } from 'kube-interlock/dev';
import type { StoragePool } from '../../../../generated/resources/StoragePool.js';

const plugin: DevPlugin = {
  needs: ['volume-ownership'],
  standInKinds: ['StoragePool'],
  start: async ({ needed, freePort, onEach }) => {
    const { settings, addresses } = needed('volume-ownership');
    // Here the pools come first, and the simulator gets a datastore for each.
    onEach<StoragePool>('StoragePool', async ({ spec }) => {
      const url = spec?.parameters?.datastoreUrl;
      if (url) await fetch(`${addresses?.simulator}/datastores`, { method: 'POST', body: JSON.stringify({ url }) });
    });
    const port = String(await freePort());
    return {
      settings: { port, vsphereConfig: settings?.vsphereConfig ?? '', settleTime: '3s', relocateDeadline: '30s' },
      featureGates: { DiskDecommission: true },
      addresses: { grpc: `127.0.0.1:${port}` },
      tour: [
        '# Empty a storage pool, as docs/storage-placement.md tells.',
        'kubectl apply -f examples/storage-placement/pools.yaml -f examples/storage-placement/placed-claims.yaml',
        'kubectl wait pvc/large pvc/medium pvc/small --for jsonpath={.status.phase}=Bound',
        'node bin/interlock.js plan disk-1',
        `kubectl patch storagepool disk-1 --type merge -p '{"spec":{"parameters":{"decommMode":"evacuateAll"}}}'`,
        'kubectl wait storagepool/disk-1 --for jsonpath={.status.diskDecomm.status}=done',
      ],
    };
  },
};

export default plugin;
