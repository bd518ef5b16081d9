import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DevContext } from 'kube-interlock/dev';
import type { Configuration } from '../configuration.js';
import { pathsOf, stateFolderOf } from '../layout.js';
import { binaryPathOf } from '../settingsFiles.js';
import type { SimulatedHost } from './SimulatedHost.js';

type Cluster = Pick<DevContext, 'client' | 'resource' | 'apiServer'>;

/** An applied configuration, with a new bootstrap token that the cluster accepts. */
export async function configurationFor(
  { client, resource, apiServer }: Cluster,
  names: { MachineName: string; NodeName: string; OCIImage: string },
): Promise<Configuration> {
  const [id, secret] = [randomBytes(3).toString('hex'), randomBytes(8).toString('hex')];
  await client.create(resource('Secret'), {
    metadata: { namespace: 'kube-system', name: `bootstrap-token-${id}` },
    type: 'bootstrap.kubernetes.io/token',
    stringData: { 'token-id': id, 'token-secret': secret, 'usage-bootstrap-authentication': 'true' },
  });
  return {
    ...names,
    Cluster: {
      CaCertBase64: Buffer.from(apiServer.ca).toString('base64'),
      ClusterDNS: '10.96.0.10',
      Version: 'v1.34.0',
    },
    Kubelet: { ApiServer: apiServer.url, BootstrapToken: `${id}.${secret}` },
  };
}

/** Gives the host a node in kube1, whose stand-in kubelet registers a Node whenever it starts and finds none. */
export async function setUpHost(
  { client, resource }: Cluster,
  host: SimulatedHost,
  applied: Configuration,
): Promise<void> {
  const paths = pathsOf(host.root, 'kube1');
  for (const folder of [stateFolderOf(host.root), join(paths.rootfs, binaryPathOf(''))])
    mkdirSync(folder, { recursive: true });
  writeFileSync(join(paths.rootfs, binaryPathOf('kubelet')), '');
  writeFileSync(paths.applied, JSON.stringify(applied, null, 2), { mode: 0o600 });
  const metadata = { name: applied.NodeName ?? '' };
  host.onKubelet = async () => {
    if (!(await client.get(resource('Node'), metadata))) await client.create(resource('Node'), { metadata });
  };
  host.slots.kube1.wanted = new Set(['containerd.service', 'kubelet.service']);
  for (const verb of ['enable', 'start']) await host.run(['machinectl', verb, 'kube1']);
}
