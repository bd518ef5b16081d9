import { once } from 'node:events';
import { type Socket, connect, createServer } from 'node:net';

/** A TCP relay on loopback whose connections can be made to fall silent, with neither end told. */
export class Wire {
  port = 0;
  readonly #pairs = new Set<[Socket, Socket]>();
  readonly #server;

  constructor(to: number) {
    this.#server = createServer((near) => {
      const pair: [Socket, Socket] = [near, connect(to, '127.0.0.1')];
      this.#pairs.add(pair);
      for (const [from, other] of [pair, pair.toReversed()]) {
        from.setNoDelay().pipe(other);
        from.on('error', () => undefined).on('close', () => this.#pairs.delete(pair) && other.destroy());
      }
    });
  }

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    return this;
  }

  stall() {
    for (const socket of [...this.#pairs].flat()) socket.unpipe().resume();
  }

  stop() {
    this.#server.close();
    for (const socket of [...this.#pairs].flat()) socket.destroy();
  }
}
