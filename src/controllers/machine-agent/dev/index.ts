import { join } from 'node:path';
import type { DevPlugin } from 'kube-interlock/dev';
import { configurationFor, setUpHost } from './setUpHost.js';
import { SimulatedHost } from './SimulatedHost.js';
import { SimulatedSource } from './SimulatedSource.js';

const plugin: DevPlugin = {
  needsOwnCluster: true,
  needs: ['machines'],
  start: async (context) => {
    const [host, source] = [
      await new SimulatedHost(join(context.dir, 'host')).start(),
      await new SimulatedSource().start(),
    ];
    for (const server of [host, source]) context.signal.addEventListener('abort', () => server.stop());
    const names = { MachineName: 'simulated', NodeName: 'simulated', OCIImage: source.image };
    await setUpHost(context, host, await configurationFor(context, names));
    return {
      settings: {
        simulatedRoot: host.root,
        simulatedCommands: host.url,
        kubernetesSource: `${source.url}/release`,
        settleTime: '500ms',
      },
      tour: [
        "# Have its host's agent replace the node with one of that configuration.",
        'node bin/kubectl-unbounded.js machine repave simulated',
        'kubectl wait machine/simulated --for jsonpath={.status.configuration.versionName}=workers-v1',
      ],
    };
  },
};

export default plugin;
