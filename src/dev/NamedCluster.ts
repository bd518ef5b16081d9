import { resolve } from 'node:path';
import { KubeClient } from '../kube/KubeClient.js';
import { loadEndpoint } from '../kube/kubeconfig.js';
import { type Server, writeKubeconfig } from './writeKubeconfig.js';

/** A cluster that the user names, in place of a control plane of our own. Its kubeconfig is only read. */
export class NamedCluster {
  readonly #server: Server;
  readonly url: string;
  readonly certificate: string;

  private constructor(
    readonly kubeconfig: string,
    readonly client: KubeClient,
    server: Server,
  ) {
    this.#server = server;
    this.url = server.url;
    this.certificate = server.ca;
  }

  static async connect(file: string): Promise<NamedCluster> {
    const endpoint = await loadEndpoint(file);
    const { ca, servername, rejectUnauthorized } = (await endpoint.credentials()).tls;
    const server = {
      url: endpoint.server.href,
      ca: ca?.toString() ?? '',
      servername,
      insecure: rejectUnauthorized === false,
    };
    return new NamedCluster(resolve(file), new KubeClient(endpoint), server);
  }

  writeKubeconfig(file: string, token: string): void {
    writeKubeconfig(file, this.#server, token);
  }

  stop(): void {
    this.client.close();
  }
}
