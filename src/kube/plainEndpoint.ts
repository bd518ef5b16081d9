// The two ways in which a controller usually connects, without the time and memory that client-node takes to load.
import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import type { Credentials, Endpoint } from './kubeconfig.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

const text = z.string().min(1).optional();
const entries = z.array(z.looseObject({ name: z.string() }));
const fileFormat = z.object({ 'current-context': z.string(), contexts: entries, clusters: entries, users: entries });
const contextFormat = z.object({ cluster: z.string(), user: z.string(), namespace: text });
// Strict, so that no key is ignored.
const clusterFormat = z.strictObject({
  server: z.url({ protocol: /^https$/ }),
  'certificate-authority': text,
  'certificate-authority-data': text,
});
const userFormat = z.strictObject({
  token: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
});

export function podEndpoint(env: NodeJS.ProcessEnv, folder: string = SERVICE_ACCOUNT): Endpoint {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
  const namespaceFile = join(folder, 'namespace');
  return {
    server: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`),
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : 'default',
    credentials: async () => ({
      tls: { ca: await read('ca.crt') },
      headers: { authorization: `Bearer ${(await read('token')).trim()}` },
    }),
  };
}

/** What a kubeconfig says now, if its context has no more than a token and certificates. Anything else gives undefined. */
export function readPlainKubeconfig(file: string): (Omit<Endpoint, 'credentials'> & Credentials) | undefined {
  try {
    // A warning would quote the file, tokens and all.
    const config = fileFormat.parse(parse(readFileSync(file, 'utf8'), { logLevel: 'error', merge: true }));
    const entry = (what: 'context' | 'cluster' | 'user', name: string): unknown =>
      config[`${what}s`].find((candidate) => candidate.name === name)?.[what];
    const context = contextFormat.parse(entry('context', config['current-context']));
    const given = {
      ...clusterFormat.parse(entry('cluster', context.cluster)),
      ...userFormat.parse(entry('user', context.user)),
    };
    const pem = (key: 'certificate-authority' | 'client-certificate' | 'client-key'): Buffer | undefined => {
      const [path, data] = [given[key], given[`${key}-data`]];
      if (path) return readFileSync(resolve(dirname(file), path));
      return data === undefined ? undefined : Buffer.from(data, 'base64');
    };
    return {
      server: new URL(given.server),
      namespace: context.namespace ?? 'default',
      tls: { ca: pem('certificate-authority'), cert: pem('client-certificate'), key: pem('client-key') },
      headers: given.token ? { authorization: `Bearer ${given.token}` } : {},
    };
  } catch {
    return undefined;
  }
}
