import { once } from 'node:events';
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http';
import type { Logger, Server } from 'kube-interlock';
import type { SnapshotTopologyProcedures } from '../../../generated/controllers/snapshot-topology.js';
import { Body } from './Body.js';
import { filter } from './filter.js';
import { MAX_CALL_MS, Refusal } from './limits.js';
import { yieldToEventLoop, shouldYield } from './yielding.js';

const CLOSE_GRACE_MS = 2000;
const WRITE_LENGTH = 64 * 1024;
const HEADERS = { 'content-type': 'application/json' };

/** No faster than the caller reads, so that the reply is never in memory as a whole. */
async function send(pieces: Iterable<string>, response: ServerResponse, signal: AbortSignal): Promise<void> {
  response.writeHead(200, HEADERS);
  let text = '';
  for (const piece of pieces) {
    if ((text += piece).length < WRITE_LENGTH) continue;
    if (!response.write(text)) await once(response, 'drain', { signal });
    if (shouldYield()) await yieldToEventLoop(signal);
    text = '';
  }
  response.end(text);
}

async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  procedures: SnapshotTopologyProcedures,
  signal: AbortSignal,
): Promise<void> {
  if (request.url !== '/filter') throw new Refusal(404, 'the extender is served at /filter');
  if (request.method !== 'POST') throw new Refusal(405, 'use POST');
  const body = new Body();
  try {
    await body.read(request, signal);
    await send(await filter(body, procedures, signal), response, signal);
  } finally {
    body.release();
  }
}

function refuse(error: Error, request: IncomingMessage, response: ServerResponse, log: Logger): void {
  // With status 200 the scheduler shows the text on the pod, and tries again after a back-off.
  const { status, message } =
    error instanceof Refusal ? error : { status: 200, message: `cannot look at the pod's snapshots: ${error.message}` };
  log.warn({ status, error: message }, 'cannot answer a filter call');
  if (response.headersSent) return void response.destroy();
  // The rest is read and dropped, so that the reply gets through.
  request.resume();
  response.writeHead(status, HEADERS).end(JSON.stringify({ Error: message }));
}

export async function serve(procedures: SnapshotTopologyProcedures, address: string, log: Logger): Promise<Server> {
  const [, host, port] = /^\[?([^\]]*?)\]?:(\d{1,5})$/.exec(address) ?? [];
  if (!port) throw new Error(`snapshot-topology.address is "${address}". Write host:port or :port.`);
  const server = createServer((request, response) => {
    const gone = new AbortController();
    // A caller that stops sending or reading must not keep its share of the memory.
    const deadline = setTimeout(() => {
      log.warn({ error: `the call took more than ${MAX_CALL_MS / 1000} s` }, 'cannot answer a filter call');
      gone.abort();
      request.destroy();
      response.destroy();
    }, MAX_CALL_MS).unref();
    response.on('close', () => gone.abort());
    void answer(request, response, procedures, gone.signal)
      .catch((error: Error) => refuse(error, request, response, log))
      .finally(() => clearTimeout(deadline));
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
