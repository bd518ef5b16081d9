import type { VCenterConfig } from './config.js';
import { TransportError, VCenterFault, isFault } from './errors.js';
import { type SoapCall, type Versions, readVersions, soap } from './soap.js';
import { Transport } from './Transport.js';
import { type Reference, type Xml, field, referenceIn } from './xml.js';

const LOGIN_TIMEOUT_MS = 60_000;
const LOGOUT_TIMEOUT_MS = 3000;
/** Repeats of a wrong password lock the account, which the CSI driver shares. */
const REFUSED_LOGIN_PAUSE_MS = { first: 60_000, max: 900_000 };

/** What is learnt at each login. An upgrade of vCenter ends every session, so none of it can go stale. */
export interface Login {
  versions: Versions;
  cookie: string;
  apiVersion: string;
  /** As vCenter spells it. */
  userName: string;
  /** The service content. */
  services: Xml;
}

export function serviceOf({ services }: Pick<Login, 'services'>, name: string): Reference {
  const found = referenceIn(services.first(name));
  if (!found) throw new TransportError(`the server has no ${name}; is it a vCenter?`, false);
  return found;
}

/** A login to one vCenter: made on first use, shared by all callers, and made again when it expires. */
export class Session {
  readonly #transport: Transport;
  #login: Promise<Login> | undefined;
  #successor: Session | undefined;
  #refusal: { fault: VCenterFault; pauseMs: number; until: number } | undefined;

  constructor(readonly config: VCenterConfig) {
    this.#transport = new Transport(config);
  }

  /** Calls that are under way go on with the new settings, so that an old password is never tried again. */
  succeedWith(successor: Session | undefined): void {
    this.#successor = successor;
  }

  login(): Promise<Login> {
    if (this.#successor) return this.#successor.login();
    this.#login ??= this.#logIn().catch((error: unknown) => {
      this.#login = undefined;
      // Whatever happened to the login, the caller's own request was not sent.
      throw error instanceof TransportError ? new TransportError(error.message, false) : error;
    });
    return this.#login;
  }

  /** A request that is refused for an expired login was not carried out, so it is repeated, once. */
  async call(call: SoapCall, signal: AbortSignal): Promise<Xml> {
    for (let again = true; ; again = false) {
      if (this.#successor) return this.#successor.call(call, signal);
      const login = this.login();
      try {
        return (await soap(this.#transport, call, { ...(await login), signal })).response;
      } catch (error) {
        if (!isFault(error, 'NotAuthenticated')) throw error;
        if (this.#login === login) this.#login = undefined;
        if (!again) throw error;
      }
    }
  }

  /** Best effort: vCenter drops an idle session by itself in the end. */
  async close(): Promise<void> {
    const signal = AbortSignal.timeout(LOGOUT_TIMEOUT_MS);
    const logOut = async (): Promise<void> => {
      const login = await this.#login;
      if (login)
        await soap(
          this.#transport,
          { service: 'vim25', method: 'Logout', target: serviceOf(login, 'sessionManager') },
          { ...login, signal },
        );
    };
    await Promise.race([
      logOut().catch(() => undefined),
      new Promise((resolve) => signal.addEventListener('abort', resolve)),
    ]);
    this.#transport.close();
  }

  async #logIn(): Promise<Login> {
    if (this.#refusal && performance.now() < this.#refusal.until) throw this.#refusal.fault;
    const { host, user, password } = this.config;
    const signal = AbortSignal.timeout(LOGIN_TIMEOUT_MS);
    const versions = await readVersions(this.#transport, signal);
    const send = (method: string, target: Reference, content?: SoapCall['content']): ReturnType<typeof soap> =>
      soap(this.#transport, { service: 'vim25', method, target, content }, { versions, signal });
    const { response } = await send('RetrieveServiceContent', { type: 'ServiceInstance', value: 'ServiceInstance' });
    const services = response.first('returnval') ?? response;
    const reply = await send('Login', serviceOf({ services }, 'sessionManager'), [
      field('userName', user),
      field('password', password),
    ]).catch((error: unknown) => {
      if (!(error instanceof VCenterFault)) throw error;
      // Without the server's text: a parser's complaint can quote the request.
      const fault = new VCenterFault(error.type, `${host} refused the login of ${user}`);
      const pauseMs = Math.min(
        this.#refusal ? this.#refusal.pauseMs * 2 : REFUSED_LOGIN_PAUSE_MS.first,
        REFUSED_LOGIN_PAUSE_MS.max,
      );
      if (error.type === 'InvalidLogin') this.#refusal = { fault, pauseMs, until: performance.now() + pauseMs };
      throw fault;
    });
    this.#refusal = undefined;
    const cookie = reply.cookies.find((candidate) => candidate.startsWith('vmware_soap_session='))?.split(';')[0];
    if (!cookie) throw new TransportError(`${host} set no session cookie`, false);
    return {
      versions,
      cookie,
      services,
      apiVersion: services.textAt('about/apiVersion') ?? '',
      userName: reply.response.textAt('returnval/userName') ?? user,
    };
  }
}
