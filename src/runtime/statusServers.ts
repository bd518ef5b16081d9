import { createServer } from 'node:http';
import { type Address, type Listening, listen } from './listen.js';
import type { Metrics } from './Metrics.js';

/** `/healthz` answers while the process lives; `/readyz` once the caches are filled and admission is served. */
export function serveHealth(address: Address, isReady: () => boolean): Promise<Listening> {
  const server = createServer((request, response) => {
    const path = request.url?.split('?')[0];
    if (path !== '/healthz' && path !== '/readyz') response.writeHead(404).end('not found\n');
    else if (path === '/readyz' && !isReady()) response.writeHead(503).end('not ready\n');
    else response.end('ok\n');
  });
  return listen(server, address, 'health probes');
}

export function serveMetrics(address: Address, { registry }: Metrics): Promise<Listening> {
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('not found\n');
    registry.metrics().then(
      (text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text),
      () => response.writeHead(500).end('cannot collect metrics\n'),
    );
  });
  return listen(server, address, 'metrics');
}
