import { once } from 'node:events';
import { createServer as httpServer } from 'node:http';
import { createServer as httpsServer } from 'node:https';
import { connect, createServer } from 'node:net';

/** A stand-in for a proxy. Whatever host it is asked for, it connects to that port on loopback. */
export class Proxy {
  port = 0;
  /** Each tunnel, as "user:password host:port". */
  readonly tunnels: string[] = [];
  readonly #server;
  readonly #sockets = new Set<{ destroy: () => void }>();

  constructor(
    readonly scheme: 'http' | 'https' | 'socks5',
    tls?: { cert: string; key: string },
  ) {
    if (scheme === 'socks5') this.#server = createServer((socket) => this.#socks(socket).catch(() => socket.destroy()));
    else this.#server = scheme === 'http' ? httpServer() : httpsServer(tls);
    this.#server.on('connection', (socket) => this.#sockets.add(socket.on('error', () => undefined)));
    this.#server.on('connect', ({ url, headers }, socket) => {
      const login = atob(headers['proxy-authorization']?.slice('Basic '.length) ?? '');
      if (login.startsWith('stranger')) socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
      else this.#join(socket, login, url, 'HTTP/1.1 200 OK\r\n\r\n');
    });
  }

  url(login = '') {
    return `${this.scheme}://${login && `${login}@`}127.0.0.1:${this.port}`;
  }

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.port = this.#server.address().port;
    return this;
  }

  stop() {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  /** RFC 1928 with the login of RFC 1929, for a destination that is a name. */
  async #socks(socket) {
    const next = async (): Promise<Buffer> => (await once(socket, 'data'))[0];
    await next();
    socket.write(Buffer.of(5, 2));
    const login = await next();
    socket.write(Buffer.of(1, 0));
    const asked = await next();
    const [user, password] = [login.subarray(2, 2 + login[1]), login.subarray(3 + login[1])];
    const target = `${asked.subarray(5, -2)}:${asked.readUInt16BE(asked.length - 2)}`;
    this.#join(socket, `${user}:${password}`, target, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
  }

  #join(near, login: string, target: string, success) {
    this.tunnels.push(`${login} ${target}`.trim());
    const far = connect(Number(target.split(':').at(-1)), '127.0.0.1');
    near.write(success);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ])
      from
        .on('error', () => undefined)
        .on('close', () => to.destroy())
        .pipe(to);
  }
}
