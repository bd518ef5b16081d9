import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Endpoint, TlsOptions } from '../Endpoint.js';
import type { Connection } from './Connection.js';
import { dial } from './dial.js';
import { Http1Connection } from './Http1Connection.js';
import { Http2Connection } from './Http2Connection.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** Hundreds of TLS handshakes at once would hold up the event loop, and so the Lease, and then time out together. */
const MAX_HANDSHAKES = 8;

/** Kept-alive connections to one server. As in client-go, another is opened when all are full, so no request starves. */
export class ConnectionPool {
  readonly #endpoint: Endpoint;
  readonly #closed: AbortSignal;
  readonly #connections = new Map<Connection, TlsOptions>();
  /** Each destroys one socket, open or on its way. */
  readonly #sockets = new Set<AbortController>();
  /** The connection on its way, if many requests can share it. */
  #opening: Promise<void> | undefined;
  #multiplexes: boolean = true;
  #handshakes: number = 0;
  readonly #waiting: { resolve: () => void; reject: (error: unknown) => void }[] = [];

  constructor(endpoint: Endpoint, closed: AbortSignal) {
    this.#endpoint = endpoint;
    this.#closed = closed;
    closed.addEventListener('abort', () => this.#sockets.forEach((socket) => socket.abort(closed.reason)));
  }

  withRoom(tls: TlsOptions): Connection | undefined {
    for (const [connection, madeWith] of this.#connections)
      if (madeWith === tls && connection.hasRoom) return connection;
    return undefined;
  }

  /** Resolves when a connection has room. Others may fill it first. */
  grow(tls: TlsOptions): Promise<void> {
    if (!this.#multiplexes) return this.#openInTurn(tls);
    return (this.#opening ??= this.#open(tls).finally(() => (this.#opening = undefined)));
  }

  async #openInTurn(tls: TlsOptions): Promise<void> {
    if (this.#handshakes < MAX_HANDSHAKES) this.#handshakes += 1;
    else await new Promise<void>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    try {
      if (!this.withRoom(tls)) await this.#open(tls);
    } catch (error) {
      // Fail the waiting requests too. Otherwise each would wait for its own timeout on a server that is down.
      for (const { reject } of this.#waiting.splice(0)) reject(error);
      throw error;
    } finally {
      // Wait until our caller has taken the connection, or the next request would think that it is free.
      setImmediate(() => {
        const next = this.#waiting.shift();
        if (next) next.resolve();
        else this.#handshakes -= 1;
      });
    }
  }

  async #open(tls: TlsOptions): Promise<void> {
    this.#closed.throwIfAborted();
    const ending = new AbortController();
    const end = (why: unknown): void => {
      this.#sockets.delete(ending);
      ending.abort(why);
    };
    const timer = setTimeout(() => end(new Error('timed out while connecting')), CONNECT_TIMEOUT_MS);
    this.#sockets.add(ending);
    try {
      const socket = await dial(this.#endpoint, tls, ending.signal);
      const connection = await this.#speakOn(socket);
      if (connection.isClosed) throw new Error('the server closed the connection at once');
      // A certificate has been rotated.
      for (const [other, madeWith] of this.#connections) if (madeWith !== tls) other.close();
      this.#connections.set(connection, tls);
      socket.once('close', () => {
        this.#connections.delete(connection);
        this.#sockets.delete(ending);
      });
    } catch (error) {
      end(error);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  async #speakOn(socket: Socket): Promise<Connection> {
    this.#multiplexes = (socket as Partial<TLSSocket>).alpnProtocol === 'h2';
    if (!this.#multiplexes) return new Http1Connection(this.#endpoint.server, socket);
    const connection = new Http2Connection(this.#endpoint.server, socket);
    await connection.ready;
    return connection;
  }
}
