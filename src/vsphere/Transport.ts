import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { isIP } from 'node:net';
import { delimiter } from 'node:path';
import type { Duplex } from 'node:stream';
import { type TLSSocket, connect } from 'node:tls';
import type { VCenterConfig } from './config.js';
import { TransportError } from './errors.js';

const CONNECT_TIMEOUT_MS = 15_000;
/** Shorter than a server keeps an idle connection: a call sent down one that is closing has an unknown outcome. */
const IDLE_MS = 4000;

export interface HttpReply {
  status: number;
  cookies: string[];
  body: string;
}

/** Read for each connection, so a rotated file needs no restart. */
function readAuthorities(caFile: string): string[] {
  return caFile.split(delimiter).map((file) => {
    let pem: string;
    try {
      pem = readFileSync(file, 'utf8');
    } catch (error) {
      throw new Error(`cannot read its ca-file (is the folder mounted?): ${(error as Error).message}`);
    }
    if (!pem.includes('-----BEGIN CERTIFICATE-----')) throw new Error(`its ca-file ${file} holds no PEM certificate`);
    return pem;
  });
}

/** Hands a connection to a request only once its certificate has passed, so no byte goes to a stranger. */
class VerifyingAgent extends Agent {
  readonly #config: VCenterConfig;

  constructor(config: VCenterConfig) {
    super({ keepAlive: true, timeout: IDLE_MS });
    this.#config = config;
  }

  override createConnection(_: unknown, callback?: (error: Error | null, socket: Duplex) => void): undefined {
    const { host, port, caFile } = this.#config;
    const ca = caFile && !this.#config.insecure ? readAuthorities(caFile) : undefined;
    // Go trusts any certificate in the file, and vCenter's own authority is often an intermediate one.
    const trust = ca && { ca, allowPartialTrustChain: true };
    const socket = connect({
      host,
      port,
      ...trust,
      rejectUnauthorized: false,
      ...(!isIP(host) && { servername: host }),
    });
    const timer = setTimeout(() => socket.destroy(new Error('timed out while connecting')), CONNECT_TIMEOUT_MS).unref();
    const finish = (error: Error | null): void => {
      clearTimeout(timer);
      socket.off('error', finish);
      callback?.(error, socket);
    };
    socket.on('error', finish).once('secureConnect', () => {
      const distrust = this.#whyDistrusted(socket);
      if (distrust) socket.destroy(new Error(distrust));
      else finish(null);
    });
    return undefined;
  }

  #whyDistrusted(socket: TLSSocket): string | undefined {
    const { insecure, caFile, thumbprint } = this.#config;
    if (insecure || socket.authorized) return undefined;
    const { fingerprint, fingerprint256 } = socket.getPeerCertificate();
    if (caFile || !thumbprint)
      return `its certificate is not trusted (${String(socket.authorizationError)}); check ca-file or thumbprint`;
    const matches = [fingerprint, fingerprint256].some((seen) => seen.replaceAll(':', '') === thumbprint);
    return matches ? undefined : `its certificate has the thumbprint ${fingerprint256}, not the configured one`;
  }
}

/** HTTPS to one vCenter over kept-alive connections. */
export class Transport {
  readonly #config: VCenterConfig;
  readonly #agent: Agent;

  constructor(config: VCenterConfig) {
    this.#config = config;
    this.#agent = new VerifyingAgent(config);
  }

  /** A GET, or with a body a POST. */
  send(
    path: string,
    headers: Record<string, string>,
    body: string | undefined,
    signal: AbortSignal,
  ): Promise<HttpReply> {
    const { host, port } = this.#config;
    return new Promise((resolve, reject) => {
      let sent = false;
      const fail = (error: Error): void => reject(new TransportError(`vCenter ${host}: ${error.message}`, sent));
      try {
        request(
          { host, port, path, headers, signal, method: body ? 'POST' : 'GET', agent: this.#agent },
          (response) => {
            const [status, cookies] = [response.statusCode ?? 0, response.headers['set-cookie'] ?? []];
            let content = '';
            response.setEncoding('utf8').on('data', (piece: string) => (content += piece));
            response.on('error', fail).on('end', () => resolve({ status, cookies, body: content }));
          },
        )
          .on('socket', () => (sent = true))
          .on('error', fail)
          .end(body);
      } catch (error) {
        fail(error as Error);
      }
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}
