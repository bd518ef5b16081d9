import type { DevPlugin } from 'kube-interlock/dev';
import { startSnapshotter } from './snapshotter.js';

const plugin: DevPlugin = {
  needs: ['volume-ownership'],
  standInKinds: ['VolumeSnapshot', 'VolumeSnapshotContent'],
  start: (context) => {
    startSnapshotter(context);
    return Promise.resolve({
      tour: [
        '# Move a claim from the namespace "alpha" to "beta", as docs/namespace-transfer.md tells.',
        'kubectl apply -f examples/namespace-transfer/claim.yaml -f examples/namespace-transfer/request.yaml',
        'kubectl apply -f examples/namespace-transfer/approval.yaml',
        'kubectl -n beta wait storagetransferrequest/take-reports --for condition=Complete',
        'kubectl -n beta get storagetransferrequest,pvc',
      ],
    });
  },
};

export default plugin;
