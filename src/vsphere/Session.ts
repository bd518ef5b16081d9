import { Account } from './Account.js';
import type { VCenterConfig } from './config.js';
import { TransportError, isFault } from './errors.js';
import { type SoapCall, type Versions, readVersions, soap } from './soap.js';
import { Transport } from './Transport.js';
import { type Reference, type Xml, field, referenceIn } from './xml.js';

const LOGIN_TIMEOUT_MS = 60_000;
const LOGOUT_TIMEOUT_MS = 3000;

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
  readonly #reloadConfig: () => void;

  /** `reloadConfig` is called before a login, and may give this session a successor. */
  constructor(
    readonly config: VCenterConfig,
    reloadConfig: () => void = () => undefined,
  ) {
    this.#transport = new Transport(config);
    this.#reloadConfig = reloadConfig;
  }

  /** Calls that are under way go on with the new settings, so that an old password is never tried again. */
  succeedWith(successor: Session | undefined): void {
    this.#successor = successor;
  }

  login(): Promise<Login> {
    if (!this.#login) this.#reloadConfig();
    return this.#successor ? this.#successor.login() : this.#ownLogin();
  }

  #ownLogin(): Promise<Login> {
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
      if (!this.#login) this.#reloadConfig();
      if (this.#successor) return this.#successor.call(call, signal);
      const login = this.#ownLogin();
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
    const { host, user, password } = this.config;
    const account = Account.of(user);
    account.checkAllowed(this.config);
    const versions = await readVersions(this.#transport, AbortSignal.timeout(LOGIN_TIMEOUT_MS));
    const send = (method: string, target: Reference, content?: SoapCall['content']): ReturnType<typeof soap> =>
      soap(
        this.#transport,
        { service: 'vim25', method, target, content },
        { versions, signal: AbortSignal.timeout(LOGIN_TIMEOUT_MS) },
      );
    const { response } = await send('RetrieveServiceContent', { type: 'ServiceInstance', value: 'ServiceInstance' });
    const services = response.first('returnval') ?? response;
    const reply = await account.logIn(this.config, () =>
      send('Login', serviceOf({ services }, 'sessionManager'), [field('userName', user), field('password', password)]),
    );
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
