import type { DevPlugin } from 'kube-interlock/dev';
import type { Node } from '../../../../generated/resources/Node.js';

const STAND_IN = 'interlock.dev/stand-in';
const NOT_READY = 'node.kubernetes.io/not-ready';

const plugin: DevPlugin = {
  needs: ['namespace-transfer'],
  standInKinds: ['VolumeSnapshot', 'VolumeSnapshotContent', 'VolumeSnapshotClass'],
  start: ({ client, resource, onEach }) => {
    // All that the scheduler needs of a kubelet: admission taints every new node.
    onEach<Node & { spec: { taints?: { key: string }[] } }>('Node', async ({ metadata, spec: { taints = [] } }) => {
      if (metadata.labels?.[STAND_IN] !== 'true' || !taints.some(({ key }) => key === NOT_READY)) return;
      await client.patch(resource('Node'), metadata, {
        metadata: { resourceVersion: metadata.resourceVersion },
        spec: { taints: taints.filter(({ key }) => key !== NOT_READY) },
      });
    });
    return Promise.resolve({
      tour: [
        '# Restore a snapshot on a node that cannot reach it, as docs/snapshot-topology.md tells.',
        'kubectl apply -f examples/snapshot-topology/original.yaml -f examples/snapshot-topology/restore.yaml',
        'kubectl wait volumesnapshot/nightly --for jsonpath={.status.readyToUse}=true',
        'kubectl get pod reader -o jsonpath={.status.conditions[0].message}',
      ],
    });
  },
};

export default plugin;
