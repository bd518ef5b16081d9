import type { DevPlugin } from 'kube-interlock/dev';
import { SimulatedBmc } from './SimulatedBmc.js';

const plugin: DevPlugin = {
  needsOwnCluster: true,
  settings: { secretNamespaces: 'default' },
  start: async ({ client, resource, signal }) => {
    const bmc = await new SimulatedBmc().start();
    signal.addEventListener('abort', () => bmc.stop());
    const passwordRef = { namespace: 'default', name: 'simulated-bmc' };
    await client.create(resource('Secret'), { metadata: passwordRef, stringData: { password: bmc.password } });
    const redfish = { url: bmc.url, username: bmc.username, passwordRef: { ...passwordRef, key: 'password' } };
    const { apiVersion, kind } = resource('Machine');
    const metadata = { name: 'simulated', labels: { role: 'worker' } };
    await client.create(resource(kind), { apiVersion, kind, metadata, spec: { pxe: { image: 'none', redfish } } });
    return {
      settings: { settleTime: '3s' },
      tour: [
        '# Give a Machine a configuration, and power-cycle it, as docs/machines.md tells.',
        'kubectl apply -f examples/machines',
        'kubectl wait machineoperation/power-cycle --for jsonpath={.status.phase}=Complete',
        'kubectl get machineconfigurationversions',
      ],
    };
  },
};

export default plugin;
