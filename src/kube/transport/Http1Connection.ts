import { Agent, request } from 'node:http';
import type { Socket } from 'node:net';
import { ApiError } from '../ApiError.js';
import type { Connection, Outgoing, Receiver } from './Connection.js';

/** Shorter than gateways keep an idle connection, so that a write seldom meets one that is being closed. */
const IDLE_MS = 30_000;
const KEEP_ALIVE_MS = 15_000;

/** It carries one request at a time. */
export class Http1Connection implements Connection {
  readonly #host: string;
  readonly #socket: Socket;
  /** Node keeps a socket open between requests only through an agent. */
  readonly #agent = new Agent({ keepAlive: true, keepAliveMsecs: KEEP_ALIVE_MS, timeout: IDLE_MS });
  #busy: boolean = false;
  #used: boolean = false;
  #closing: boolean = false;

  constructor(server: URL, socket: Socket) {
    this.#host = server.host;
    this.#socket = socket;
    Object.assign(this.#agent, { createConnection: () => socket });
    socket.setTimeout(IDLE_MS).on('timeout', () => this.#busy || socket.destroy());
    socket.on('free', () => {
      this.#busy = false;
      if (this.#closing) socket.destroy();
    });
  }

  get isClosed(): boolean {
    return this.#closing || !this.#socket.writable;
  }

  get hasRoom(): boolean {
    return !this.isClosed && !this.#busy;
  }

  start({ method, path, headers, body }: Outgoing, receiver: Receiver): () => void {
    const bytes = body === undefined ? undefined : Buffer.from(body);
    const all = { ...headers, host: this.#host, ...(bytes && { 'content-length': bytes.length }) };
    const outgoing = request({ agent: this.#agent, method, path, headers: all });
    // The gateway may have closed an idle connection just now. A read can be repeated, but a write may have arrived.
    let repeatable = this.#used && method === 'GET';
    this.#busy = this.#used = true;
    outgoing.on('error', ({ message }) =>
      receiver.onEnd(
        repeatable ? new ApiError(0, 'Refused', `the connection was closed: ${message}`) : ApiError.noAnswer(message),
      ),
    );
    outgoing.on('response', (reply) => {
      repeatable = false;
      receiver.onStatus(reply.statusCode ?? 0, reply.headers['retry-after']);
      reply.setEncoding('utf8').on('data', receiver.onText);
      reply.on('close', () => receiver.onEnd(reply.complete ? undefined : ApiError.noAnswer('the connection broke')));
    });
    outgoing.end(bytes);
    return () => outgoing.destroy();
  }

  close(): void {
    this.#closing = true;
    if (!this.#busy) this.#socket.destroy();
  }
}
