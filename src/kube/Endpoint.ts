import type { ConnectionOptions } from 'node:tls';

export type TlsOptions = Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;

export interface Credentials {
  tls: TlsOptions;
  headers: Record<string, string | string[]>;
  /** In milliseconds since the epoch. */
  expiresAt?: number | undefined;
  /** Told that the server answered them with a 401. */
  onRejected?: (() => void) | undefined;
}

/** Where an API server is, and who we are to it. */
export interface Endpoint {
  server: URL;
  proxy?: URL | undefined;
  /** The context's, or the pod's. */
  namespace: string;
  /** Reads certificates and tokens afresh, as they rotate. The signal ends an exec plugin. */
  credentials: (signal?: AbortSignal) => Promise<Credentials>;
}

export function endpointWithToken({ server, ca, token }: { server: string; ca: string; token: string }): Endpoint {
  const credentials = { tls: { ca }, headers: { authorization: `Bearer ${token}` } };
  return { server: new URL(server), namespace: 'default', credentials: () => Promise.resolve(credentials) };
}

/** An IPv6 address comes without its brackets. */
export function addressOf({ protocol, hostname, port }: URL): { host: string; port: number } {
  const usual = { 'https:': 443, 'http:': 80 }[protocol] ?? 1080;
  return { host: hostname.replace(/^\[|\]$/g, ''), port: port ? Number(port) : usual };
}
