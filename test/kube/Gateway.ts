import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { Agent, createServer, request } from 'node:https';
import { buffer } from 'node:stream/consumers';

export type Seen = {
  prefix: string;
  method: string;
  path: string;
  body: string;
  headers;
  certificate?: string;
  from: number;
};

/** A stand-in for a gateway. It serves a real API server under any one segment of a path, such as /dev. */
export class Gateway {
  port = 0;
  readonly seen: Seen[] = [];
  /** May delay a request, or answer it and give true. */
  intercept?: (seen: Seen, outgoing) => unknown;
  readonly #server;
  readonly #sockets = new Set<{ destroy: () => void }>();
  readonly #agent: Agent;

  constructor(
    readonly upstream: { url: string; certificate: string },
    tls: { cert: string; key: string },
    protocol: 'HTTP/1.1' | 'HTTP/2',
  ) {
    const options = { ...tls, requestCert: true, rejectUnauthorized: false };
    const serve = (incoming, outgoing) => void this.#forward(incoming, outgoing).catch(() => outgoing.destroy());
    this.#agent = new Agent({ keepAlive: true, ca: upstream.certificate });
    this.#server =
      protocol === 'HTTP/2'
        ? createSecureServer({ ...options, settings: { maxConcurrentStreams: 100 } }, serve)
        : createServer(options, serve);
    this.#server.on('secureConnection', (socket) => this.#sockets.add(socket));
  }

  get connections() {
    return this.#sockets.size;
  }

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    return this;
  }

  stop() {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
    this.#agent.destroy();
  }

  async #forward(incoming, outgoing) {
    const [, prefix, path] = /^(\/[^/]*)(.*)$/.exec(incoming.url);
    const { method, rawHeaders, headers: sent } = incoming;
    const certificate = incoming.socket.getPeerCertificate().subject?.CN;
    const body = await buffer(incoming);
    const seen = {
      prefix,
      method,
      path,
      body: body.toString(),
      headers: sent,
      certificate,
      from: incoming.socket.remotePort,
    };
    this.seen.push(seen);
    if (await this.intercept?.(seen, outgoing)) return;
    const headers = {};
    for (let at = 0; at < rawHeaders.length; at += 2)
      if (/^(authorization|accept$|content-type|impersonate-)/i.test(rawHeaders[at]))
        (headers[rawHeaders[at]] ??= []).push(rawHeaders[at + 1]);
    const upstream = request(this.upstream.url + path, { method, headers, agent: this.#agent });
    if (body.length > 0) upstream.setHeader('content-length', body.length);
    const [reply] = await once(upstream.on('error', () => undefined).end(body), 'response');
    outgoing.on('close', () => reply.complete || reply.destroy());
    reply.pipe(outgoing.writeHead(reply.statusCode, { 'content-type': reply.headers['content-type'] }));
  }
}
