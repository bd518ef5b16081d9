import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DevPlugin } from 'kube-interlock/dev';
import { Provider } from './Provider.js';

const plugin: DevPlugin = {
  start: async ({ dir, signal }) => {
    const [provider, tokenFile] = [await new Provider().start(), join(dir, 'token')];
    signal.addEventListener('abort', () => provider.stop());
    writeFileSync(tokenFile, provider.token);
    return {
      settings: { endpoint: provider.url, tokenFile, settleTime: '1s', checkInterval: '2s' },
      tour: [
        'kubectl apply -f database.yaml',
        'kubectl wait database/orders --for condition=Ready',
        'kubectl describe secret orders-login',
      ],
    };
  },
};

export default plugin;
