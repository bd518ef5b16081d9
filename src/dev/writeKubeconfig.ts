import { writeFileSync } from 'node:fs';

/** `ca` is PEM. */
export function writeKubeconfig(file: string, { url, ca }: { url: string; ca: string }, token: string): void {
  const cluster = { server: url, 'certificate-authority-data': Buffer.from(ca).toString('base64') };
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
