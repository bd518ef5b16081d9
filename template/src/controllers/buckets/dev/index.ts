// What surrounds the controller under `npm start` and in tests.
import type { DevPlugin } from 'kube-interlock/dev';

const plugin: DevPlugin = {
  start: async () => ({
    settings: { settleTime: '1s' },
    tour: [
      'kubectl apply -f examples/bucket.yaml',
      'kubectl wait bucket/photos --for condition=Ready',
      'npm run interlock -- explain bucket/photos',
    ],
  }),
};

export default plugin;
