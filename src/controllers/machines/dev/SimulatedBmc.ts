import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { type Server, createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { issueCertificate } from 'kube-interlock/dev';

const SESSIONS = '/redfish/v1/SessionService/Sessions';
const SYSTEM = '/redfish/v1/Systems/1';
const RESET = `${SYSTEM}/Actions/ComputerSystem.Reset`;

type Answer = [status: number, body?: object, headers?: Record<string, string>];

/** A stand-in for the BMC of one host, on loopback. Like many real ones, it answers 409 if there is nothing to do. */
export class SimulatedBmc {
  readonly username: string = 'admin';
  readonly password: string = randomUUID();
  url: string = '';
  power: string = 'On';
  /** How long the host takes to change its state. */
  delayMs: number = 300;
  /** Without, it takes only Basic authentication. */
  hasSessions: boolean = true;
  /** While set, the status with which it answers a reset. With 409 it carries the reset out all the same. */
  refusal: number | undefined;
  readonly sessions = new Set<string>();
  /** The reset types that it has carried out. */
  readonly resets: string[] = [];
  readonly #server: Server = createServer((request, response) => {
    this.#answer(request).then(
      ([status, body, headers]) => response.writeHead(status, headers).end(JSON.stringify(body)),
      () => response.writeHead(400).end(),
    );
  });

  async start(): Promise<this> {
    await this.replaceCertificate();
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `https://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  async replaceCertificate(): Promise<void> {
    this.#server.setSecureContext(await issueCertificate());
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage): Promise<Answer> {
    const { method, url = '', headers } = request;
    const body = JSON.parse((await text(request)) || '{}') as Record<string, string>;
    if (method === 'POST' && url === SESSIONS) return this.#logIn(body);
    const token = String(headers['x-auth-token']);
    const basic = `Basic ${Buffer.from(`${this.username}:${this.password}`).toString('base64')}`;
    if (!this.sessions.has(token) && headers.authorization !== basic) return [401];
    if (method === 'DELETE' && url === `${SESSIONS}/${token}`) return [this.sessions.delete(token) ? 204 : 404];
    if (method === 'GET' && url === SYSTEM)
      return [200, { PowerState: this.power, Actions: { '#ComputerSystem.Reset': { target: RESET } } }];
    return method === 'POST' && url === RESET ? this.#reset(body.ResetType) : [404];
  }

  #logIn({ UserName, Password }: Record<string, string>): Answer {
    if (!this.hasSessions) return [404];
    if (UserName !== this.username || Password !== this.password) return [401];
    const token = randomUUID();
    this.sessions.add(token);
    return [201, {}, { 'x-auth-token': token, location: `${SESSIONS}/${token}` }];
  }

  #reset(type: string | undefined): Answer {
    if (type !== 'On' && type !== 'ForceOff') return [400];
    if (this.refusal && this.refusal !== 409) return [this.refusal];
    const wanted = type === 'On' ? 'On' : 'Off';
    if (this.power === wanted || this.power.startsWith('Powering')) return [409];
    this.resets.push(type);
    this.power = `Powering${wanted}`;
    setTimeout(() => (this.power = wanted), this.delayMs).unref();
    return [this.refusal ?? 204];
  }
}
