import { writeFileSync } from 'node:fs';

export interface Server {
  url: string;
  /** PEM. Empty for the system's authorities. */
  ca: string;
  servername?: string | undefined;
  insecure?: boolean;
}

export function writeKubeconfig(file: string, { url, ca, servername, insecure }: Server, token: string): void {
  const cluster = {
    server: url,
    'certificate-authority-data': Buffer.from(ca).toString('base64') || undefined,
    'tls-server-name': servername,
    'insecure-skip-tls-verify': insecure || undefined,
  };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'interlock',
    clusters: [{ name: 'interlock', cluster }],
    users: [{ name: 'interlock', user: { token } }],
    contexts: [{ name: 'interlock', context: { cluster: 'interlock', user: 'interlock' } }],
  };
  writeFileSync(file, JSON.stringify(config, null, 2), { mode: 0o600 });
}
