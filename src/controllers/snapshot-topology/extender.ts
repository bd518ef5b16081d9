import { once } from 'node:events';
import { type IncomingMessage, createServer } from 'node:http';
import type { Logger, Server } from 'kube-interlock';
import type { SnapshotTopologyProcedures } from '../../../generated/controllers/snapshot-topology.js';
import { filter, filterFormat } from './filter.js';

/** Enough for 5,000 whole nodes. */
const MAX_REQUEST_BYTES = 256 * 1024 * 1024;
const CLOSE_GRACE_MS = 2000;

type Answer = [status: number, body: string | { Error: string }];

async function answer(
  request: IncomingMessage,
  procedures: SnapshotTopologyProcedures,
  signal: AbortSignal,
): Promise<Answer> {
  if (request.url !== '/filter') return [404, { Error: 'the extender is served at /filter' }];
  if (request.method !== 'POST') return [405, { Error: 'use POST' }];
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_REQUEST_BYTES) chunks.push(chunk);
  }
  if (size > MAX_REQUEST_BYTES) return [413, { Error: 'the request is too large; set nodeCacheCapable: true' }];
  let json: unknown;
  try {
    json = JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return [400, { Error: 'the body is not JSON' }];
  }
  const { data, error } = filterFormat.safeParse(json);
  if (data) return [200, await filter(data, procedures, signal)];
  return [400, { Error: `the body is no filter call: ${error.issues[0]?.path.join('.')} ${error.issues[0]?.message}` }];
}

export async function serve(procedures: SnapshotTopologyProcedures, address: string, log: Logger): Promise<Server> {
  const [, host, port] = /^\[?([^\]]*?)\]?:(\d{1,5})$/.exec(address) ?? [];
  if (!port) throw new Error(`snapshot-topology.address is "${address}". Write host:port or :port.`);
  const server = createServer((request, response) => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    void answer(request, procedures, gone.signal)
      // With status 200 the scheduler shows the text on the pod, and tries again after a back-off.
      .catch((error: Error): Answer => [200, { Error: `cannot look at the pod's snapshots: ${error.message}` }])
      .then(([status, body]) => {
        if (typeof body !== 'string') log.warn({ status, error: body.Error }, 'cannot answer a filter call');
        response
          .writeHead(status, { 'content-type': 'application/json' })
          .end(typeof body === 'string' ? body : JSON.stringify(body));
      });
  });
  // Longer than the scheduler keeps an idle connection.
  server.keepAliveTimeout = 120_000;
  await once(server.listen({ host: host || undefined, port: Number(port) }), 'listening').catch((error: Error) => {
    throw new Error(`cannot serve the scheduler extender: ${error.message}`);
  });
  return {
    close: async () => {
      setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS).unref();
      await once(server.close(), 'close');
    },
  };
}
