import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Endpoint, TlsOptions } from '../Endpoint.js';
import type { Connection } from './Connection.js';
import { dial } from './dial.js';
import { Http1Connection } from './Http1Connection.js';
import { Http2Connection } from './Http2Connection.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** Kept-alive connections to one server. As in client-go, another is opened when all are full, so no request starves. */
export class ConnectionPool {
  readonly #endpoint: Endpoint;
  readonly #connections = new Map<Connection, TlsOptions>();
  /** Each destroys one socket, open or on its way. */
  readonly #sockets = new Set<AbortController>();
  /** The connection on its way, if many requests can share it. */
  #opening: Promise<void> | undefined;
  #multiplexes: boolean = true;

  constructor(endpoint: Endpoint, closed: AbortSignal) {
    this.#endpoint = endpoint;
    closed.addEventListener('abort', () => this.#sockets.forEach((socket) => socket.abort(closed.reason)));
  }

  withRoom(tls: TlsOptions): Connection | undefined {
    for (const [connection, madeWith] of this.#connections)
      if (madeWith === tls && connection.hasRoom) return connection;
    return undefined;
  }

  /** Resolves when there is one more connection. Others may fill it first. */
  grow(tls: TlsOptions): Promise<void> {
    if (!this.#multiplexes) return this.#open(tls);
    return (this.#opening ??= this.#open(tls).finally(() => (this.#opening = undefined)));
  }

  async #open(tls: TlsOptions): Promise<void> {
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
