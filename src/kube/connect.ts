import type { KubeconfigFlags } from './config/kubeconfig.js';
import type { KubeClient } from './KubeClient.js';

export type Client = Pick<KubeClient, 'get' | 'list' | 'watch' | 'create' | 'patch' | 'close'>;

/**
 * For a command-line tool, such as a kubectl plugin: a client of the cluster that kubectl would use, with the user's
 * credentials. A failed request has the HTTP status as `code`, or 0. An effect must not use it: its RBAC is not derived.
 */
export async function connect({ kubeconfig, context }: KubeconfigFlags = {}): Promise<Client> {
  // Every controller's code imports this file, and most never call it.
  const { KubeClient } = await import('./KubeClient.js');
  return KubeClient.fromKubeconfig(kubeconfig, { context });
}
