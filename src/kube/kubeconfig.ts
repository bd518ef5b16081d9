import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node';
import { podEndpoint, readPlainKubeconfig } from './plainEndpoint.js';

export interface Credentials {
  tls: ConnectionOptions;
  headers: Record<string, string>;
}

export interface Endpoint {
  server: URL;
  /** The current context's. */
  namespace: string;
  /** Reads certificates and tokens afresh, as they rotate. */
  credentials: () => Promise<Credentials>;
}

export function endpointWithToken({ server, ca, token }: { server: string; ca: string; token: string }): Endpoint {
  const credentials = { tls: { ca }, headers: { authorization: `Bearer ${token}` } };
  return { server: new URL(server), namespace: 'default', credentials: () => Promise.resolve(credentials) };
}

/** The named file; else `$KUBECONFIG`, the pod's service account, or `~/.kube/config`, in that order. */
export async function loadEndpoint(named: string | undefined): Promise<Endpoint> {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  if (!named && !KUBECONFIG) {
    if (KUBERNETES_SERVICE_HOST !== undefined) return podEndpoint(process.env);
    const home = join(homedir(), '.kube', 'config');
    if (!existsSync(home)) throw new Error('found no cluster to connect to: pass --kubeconfig, or set KUBECONFIG');
    return loadEndpoint(home);
  }
  const file = named || KUBECONFIG || '';
  const plain = readPlainKubeconfig(file);
  if (!plain) return loadWithLibrary(named);
  const credentials = async (): Promise<Credentials> =>
    readPlainKubeconfig(file) ?? (await loadWithLibrary(named)).credentials();
  return { server: plain.server, namespace: plain.namespace, credentials };
}

/** For exec plugins, auth providers and lists of files, and to say what is wrong with a file. Without one, `$KUBECONFIG`. */
async function loadWithLibrary(file: string | undefined): Promise<Endpoint> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const load = (): KubeConfig => loadInto(new KubeConfig(), file);
  const config = load();
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new Error('the kubeconfig has no current context');
  if (cluster.proxyUrl || !cluster.server.startsWith('https://')) {
    throw new Error(
      `cannot use ${cluster.server}: Interlock needs HTTPS and HTTP/2 to the API server, with no proxy-url`,
    );
  }
  const credentials = async (): Promise<Credentials> => {
    const options: RequestOptions = {};
    await load().applyToHTTPSOptions(options);
    const { ca, cert, key, rejectUnauthorized, servername } = options;
    const headers = { ...(options.headers as Record<string, string>) };
    if (options.auth) headers.authorization = `Basic ${Buffer.from(options.auth).toString('base64')}`;
    const tls = Object.entries({ ca, cert, key, rejectUnauthorized, servername }).filter(
      ([, value]) => value !== undefined,
    );
    return { tls: Object.fromEntries(tls), headers };
  };
  return {
    server: new URL(cluster.server),
    namespace: config.getContextObject(config.currentContext)?.namespace ?? 'default',
    credentials,
  };
}

function loadInto(config: KubeConfig, file: string | undefined): KubeConfig {
  try {
    if (file) config.loadFromFile(file);
    else config.loadFromDefault();
  } catch (error) {
    const { name, mark, message } = error as Error & { mark?: { line: number } };
    if (name === 'TypeError') throw new Error('cannot read the kubeconfig: it is empty, or not laid out as one');
    // A YAML error quotes the file, tokens and all, even in its reason.
    const why = mark ? `its YAML is broken at line ${mark.line + 1}` : message.split('\n')[0];
    throw new Error(`cannot read the kubeconfig: ${why}`);
  }
  return config;
}
