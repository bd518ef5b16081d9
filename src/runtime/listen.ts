import type { IncomingMessage, Server } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Address {
  /** Undefined means every interface. */
  host: string | undefined;
  port: number;
}

export interface Listening {
  port: number;
  close: () => Promise<void>;
}

const CLOSE_GRACE_MS = 2000;

export async function listen(server: Server, { host, port }: Address, what: string): Promise<Listening> {
  await new Promise<void>((resolve, reject) => {
    server.on('error', (error) => reject(new Error(`cannot serve ${what}: ${error.message}`)));
    server.listen({ host, port }, resolve);
  });
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS).unref();
      server.close(() => resolve());
    });
  return { port: (server.address() as AddressInfo).port, close };
}

/**
 * The body as text, or undefined once it passes the limit. The rest is read and dropped, so that a reply gets through.
 * `chunks` is left with what came within the limit.
 */
export function readBody(request: IncomingMessage, limit: number, chunks: Buffer[] = []): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limit) chunks.push(chunk);
      else resolve(undefined);
    });
    request.on('end', () => resolve(size <= limit ? Buffer.concat(chunks).toString('utf8') : undefined));
    request.on('error', reject);
  });
}
