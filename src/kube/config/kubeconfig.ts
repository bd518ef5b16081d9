import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { type Cluster, type KubeconfigFile, type User, readKubeconfigFile } from './kubeconfigFile.js';

/** kubectl's flags of the same names. */
export interface KubeconfigFlags {
  kubeconfig?: string | undefined;
  context?: string | undefined;
}

/** Several files as one. Each list is in the order of the files, so the first entry of a name wins. */
export interface Kubeconfig {
  files: readonly string[];
  isEmpty: boolean;
  currentContext: string | undefined;
  clusters: NonNullable<KubeconfigFile['clusters']>;
  users: NonNullable<KubeconfigFile['users']>;
  contexts: (NonNullable<KubeconfigFile['contexts']>[number] & { file: string })[];
}

/** A context, with what its names stand for. */
export interface Context {
  name: string;
  /** The file that defines it. */
  file: string;
  namespace: string;
  server: URL;
  cluster: Cluster;
  user: User;
}

/** Only one that `--kubeconfig` names has to exist. */
export function filesFor({ kubeconfig }: KubeconfigFlags, env: NodeJS.ProcessEnv): string[] {
  if (kubeconfig && !existsSync(kubeconfig)) throw new Error(`there is no file ${kubeconfig}`);
  const usual = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(env.HOME || homedir(), '.kube', 'config')];
  return (kubeconfig ? [kubeconfig] : usual).filter(Boolean).map((file) => resolve(file));
}

export function readKubeconfigs(files: readonly string[]): Kubeconfig {
  const configs = files.flatMap((file) => {
    const config = existsSync(file) && readKubeconfigFile(file);
    return config ? [{ ...config, file }] : [];
  });
  return {
    files,
    isEmpty: configs.length === 0,
    currentContext: configs.find((config) => config['current-context'])?.['current-context'] ?? undefined,
    clusters: configs.flatMap(({ clusters }) => clusters ?? []),
    users: configs.flatMap(({ users }) => users ?? []),
    contexts: configs.flatMap(({ contexts, file }) => (contexts ?? []).map((entry) => ({ ...entry, file }))),
  };
}

/** The named context, or else the current one. */
export function contextIn(config: Kubeconfig, named: string | undefined): Context {
  const files = config.files.join(delimiter);
  const name = named || config.currentContext;
  if (!config.files.some((file) => existsSync(file)))
    throw new Error(`found no cluster to connect to: pass --kubeconfig, or set KUBECONFIG. There is no file ${files}`);
  if (config.isEmpty) throw new Error(`the kubeconfig ${files} is empty`);
  if (!name) throw new Error(`the kubeconfig ${files} has no current-context: set one, or pass --context`);
  const find = <T extends { name?: unknown }>(entries: readonly T[], wanted: string, what: string): T => {
    const found = entries.find((entry) => entry.name === wanted);
    if (!found) throw new Error(`${what} does not exist in ${files}`);
    return found;
  };
  const { context, file } = find(config.contexts, name, `the context "${name}"`);
  if (!context?.cluster) throw new Error(`the context "${name}" names no cluster`);
  const ofContext = (what: string, wanted: string): string => `the ${what} "${wanted}" of the context "${name}"`;
  const { cluster } = find(config.clusters, context.cluster, ofContext('cluster', context.cluster));
  const user = context.user ? find(config.users, context.user, ofContext('user', context.user)).user : undefined;
  if (!cluster?.server) throw new Error(`the cluster "${context.cluster}" has no server`);
  const server = URL.parse(cluster.server.includes('://') ? cluster.server : `http://${cluster.server}`);
  if (!server || !['https:', 'http:'].includes(server.protocol))
    throw new Error(`the server of the cluster "${context.cluster}" is not an https or http URL`);
  return { name, file, namespace: context.namespace || 'default', server, cluster, user: user ?? {} };
}
