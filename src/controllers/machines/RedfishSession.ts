import { EffectFault } from 'kube-interlock';
import type { BmcResetInput } from '../../../generated/controllers/machines.js';
import { type HttpRequest, fail, parseUrl, send } from './pinnedHttps.js';
import { type FinalReply, followRedirects } from './redirects.js';

export type Access = BmcResetInput['access'];

interface Login {
  headers: Record<string, string>;
  /** Where the session is, unless this is Basic authentication. */
  location?: string | undefined;
}

/** One login to one BMC, made on first use. */
export class RedfishSession {
  readonly #access: Access;
  readonly #url: URL;
  #login: Login | undefined;

  constructor(access: Access) {
    this.#access = access;
    this.#url = parseUrl(access.url);
  }

  /** Logs in again once, if the session has ended. */
  async request(request: HttpRequest, signal: AbortSignal): Promise<FinalReply> {
    for (let tries = 1; tries <= 2; tries += 1) {
      const { headers } = (this.#login ??= await this.#logIn(signal));
      const reply = await this.#send({ ...request, headers }, signal);
      if (reply.status !== 401) return reply;
      this.#login = undefined;
    }
    return fail('Refused', `the BMC ${this.#url.host} refused the login of ${this.#access.username}`);
  }

  /** Only the path of a link counts, so the credentials never go to another server. */
  pathOf(link: string): string {
    return new URL(link, this.#url).pathname;
  }

  async logOut(signal: AbortSignal): Promise<void> {
    const { headers, location } = this.#login ?? {};
    this.#login = undefined;
    if (location) await this.#send({ method: 'DELETE', path: this.pathOf(location), headers }, signal);
  }

  #send(request: HttpRequest, signal: AbortSignal): Promise<FinalReply> {
    return followRedirects(this.#url.origin, request, (next) =>
      send(this.#url, this.#access.fingerprint, next, signal),
    );
  }

  async #logIn(signal: AbortSignal): Promise<Login> {
    const { username } = this.#access;
    // A file that was saved by an editor, or made by echo, ends with a line break.
    const password = Buffer.from(this.#access.password, 'base64')
      .toString()
      .replace(/^\uFEFF|\r?\n$/g, '');
    const body = { UserName: username, Password: password };
    const reply = await this.#send({ method: 'POST', path: '/redfish/v1/SessionService/Sessions', body }, signal).catch(
      (error: unknown) => {
        if (error instanceof EffectFault) throw error;
      },
    );
    const token = reply?.headers['x-auth-token'];
    if (reply && (reply.status < 300 || reply.status === 303) && typeof token === 'string') {
      const { location } = reply.headers;
      return { headers: { 'x-auth-token': token }, location: location && URL.parse(location, reply.url.href)?.href };
    }
    return { headers: { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` } };
  }
}
