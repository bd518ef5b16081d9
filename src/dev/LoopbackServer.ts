import { once } from 'node:events';
import { type IncomingMessage, type Server, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Answer {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

/** An HTTP server on a free port of 127.0.0.1, for a stand-in. An error is a 500. */
export class LoopbackServer {
  url: string = '';
  readonly #server: Server;

  constructor(answer: (request: IncomingMessage) => Promise<Answer>) {
    this.#server = createServer((request, response) => {
      answer(request).then(
        ({ status = 200, headers, body }) => response.writeHead(status, headers).end(body),
        (error: Error) => response.writeHead(500).end(error.message),
      );
    });
  }

  async start(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }
}
