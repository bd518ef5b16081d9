import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import type { Endpoint } from '../Endpoint.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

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
