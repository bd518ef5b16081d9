import { createServer } from 'node:http';
import { collectDefaultMetrics } from 'prom-client';
import { type Address, type Listening, listen } from '../listen.js';
import type { Metrics } from './Metrics.js';

export interface Readiness {
  ready: boolean;
  /** Each controller, and admission, with what it waits for. */
  checks: { name: string; waitsFor: readonly string[] }[];
}

/** In the form of the API server's own `/readyz?verbose`. */
function listChecks({ checks }: Readiness): string {
  return checks
    .map(({ name, waitsFor }) =>
      waitsFor.length > 0 ? `[-]${name} waits: ${waitsFor.join('; ')}\n` : `[+]${name} ok\n`,
    )
    .join('');
}

/** `/healthz` answers while the process lives, and `/readyz` while it should get requests. */
export function serveHealth(address: Address, readiness: () => Readiness): Promise<Listening> {
  const server = createServer((request, response) => {
    const [path, query] = request.url?.split('?') ?? [];
    if (path === '/healthz') return void response.end('ok\n');
    if (path !== '/readyz') return void response.writeHead(404).end('not found\n');
    const now = readiness();
    const checks = new URLSearchParams(query).has('verbose') ? listChecks(now) : '';
    response
      .writeHead(now.ready ? 200 : 503, { 'content-type': 'text/plain; charset=utf-8' })
      .end(checks + (now.ready ? 'ok\n' : 'not ready\n'));
  });
  return listen(server, address, 'health probes');
}

export function serveMetrics(address: Address, { registry }: Metrics): Promise<Listening> {
  // These start samplers that cannot be stopped, so a runtime that serves no metrics does without.
  collectDefaultMetrics({ register: registry });
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('not found\n');
    registry.metrics().then(
      (text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text),
      () => response.writeHead(500).end('cannot collect metrics\n'),
    );
  });
  return listen(server, address, 'metrics');
}
