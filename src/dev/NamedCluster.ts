import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Context, contextIn, filesFor, readKubeconfigs } from '../kube/config/kubeconfig.js';
import { loadEndpoint } from '../kube/config/loadEndpoint.js';
import { KubeClient } from '../kube/KubeClient.js';

/** A cluster that the user names, in place of a control plane of our own. Its kubeconfig is only read. */
export class NamedCluster {
  readonly #cluster: Context['cluster'];
  readonly context: string;
  readonly url: string;

  private constructor(
    readonly kubeconfig: string,
    { name, server, cluster }: Context,
    readonly client: KubeClient,
    readonly certificate: string,
  ) {
    this.#cluster = cluster;
    this.context = name;
    this.url = server.href;
  }

  static async connect(kubeconfig: string, named: string | undefined, signal: AbortSignal): Promise<NamedCluster> {
    const context = contextIn(readKubeconfigs(filesFor({ kubeconfig }, process.env)), named);
    // Over plain HTTP no token is sent, so the controller would not be held to its own account.
    if (context.server.protocol !== 'https:') throw new Error(`cannot use ${context.server.href}: "dev" needs https`);
    const endpoint = loadEndpoint({ kubeconfig, context: context.name });
    const { ca = '' } = (await endpoint.credentials(signal)).tls;
    return new NamedCluster(resolve(kubeconfig), context, new KubeClient(endpoint), ca.toString());
  }

  /** The user's own entry for the cluster, with its proxy and TLS settings, and nothing of the user's identity. */
  writeKubeconfig(file: string, token: string): void {
    const name = this.context;
    const config = {
      'current-context': name,
      contexts: [{ name, context: { cluster: name, user: 'controller' } }],
      clusters: [{ name, cluster: this.#cluster }],
      users: [{ name: 'controller', user: { token } }],
    };
    writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'Config', ...config }, null, 2), { mode: 0o600 });
  }

  stop(): void {
    this.client.close();
  }
}
