import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type DevContext, type DevPlugin, issueCertificate, waitFor } from 'kube-interlock/dev';
import { constants } from '../../../../generated/controllers/volume-ownership.js';
import { DATACENTER } from '../../../vsphere/simulator/state.js';
import { VSphere } from '../../../vsphere/VSphere.js';
import { runDemo } from './demo.js';
import { startProvisioner } from './provisioner.js';

const USER = 'csi@vsphere.local';

/** Starts the CNS simulator, and writes a vSphere config file for it. */
async function startSimulator({ dir, spawn, signal }: DevContext): Promise<{ url: string; configFile: string }> {
  const write = (name: string, content: string): string => {
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  const password = randomBytes(16).toString('hex');
  const { cert, key } = await issueCertificate();
  const main = fileURLToPath(new URL('../../../vsphere/simulator/main.js', import.meta.url));
  const addresses = join(dir, 'addresses.json');
  spawn('simulator', [
    process.execPath,
    main,
    write('simulator.json', JSON.stringify({ user: USER, password, cert, key })),
    addresses,
  ]);
  const read = (): { port: number; url: string } =>
    JSON.parse(readFileSync(addresses, 'utf8')) as { port: number; url: string };
  const { port, url } = await waitFor('the CNS simulator', read, { signal });
  const values = {
    user: USER,
    password,
    port: String(port),
    datacenters: DATACENTER,
    'ca-file': write('vcenter.crt', cert),
  };
  const lines = Object.entries(values).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  return {
    url,
    configFile: write(
      'csi-vsphere.conf',
      ['[Global]', 'cluster-id = "interlock-dev"', '', '[VirtualCenter "127.0.0.1"]', ...lines, ''].join('\n'),
    ),
  };
}

function tour(namespace: string | undefined, simulator: string): string[] {
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const setVms = (vms: string): string =>
    `kubectl -n ${namespace} patch "$CVI" --type merge -p '{"spec":{"vms":${vms}}}'`;
  return [
    '# Make a claim. Its volume gets a CsiVolumeInfo.',
    `echo '${JSON.stringify(claim)}' | kubectl apply -f -`,
    'kubectl wait pvc/data --for jsonpath={.status.phase}=Bound',
    `CVI=cvi/${constants.cviPrefix}$(kubectl get pv "$(kubectl get pvc data -o jsonpath={.spec.volumeName})" -o jsonpath={.spec.csi.volumeHandle})`,
    '# Attach it, as vm-operator would. The disk leaves the catalog, and the claim cannot be deleted.',
    setVms('[{"vmName":"vm-1"}]'),
    `kubectl -n ${namespace} wait "$CVI" --for jsonpath={.status.ownership}=VMManaged`,
    `curl ${simulator}/volumes`,
    'kubectl delete pvc data',
    '# Ask what the table makes of it.',
    'node bin/interlock.js explain "$CVI"',
    '# Detach it.',
    setVms('[]'),
    `kubectl -n ${namespace} get cvi`,
  ];
}

const plugin: DevPlugin = {
  standInKinds: ['VolumeSnapshot'],
  start: async (context) => {
    const { url, configFile } = await startSimulator(context);
    const vSphere = new VSphere(configFile, {});
    context.signal.addEventListener('abort', () => void vSphere.close());
    await startProvisioner(context, vSphere);
    return {
      settings: { vsphereConfig: configFile, settleTime: '3s', callDeadline: '30s', sweepInterval: '10s' },
      featureGates: { VMOwnedVolumes: true },
      addresses: { simulator: url },
      tour: tour(context.resource('CsiVolumeInfo').namespace, url),
      demo: (demo) => runDemo(demo, context, url),
    };
  },
};

export default plugin;
