import { TransportError, UnusableError, VCenterFault, isFault } from './errors.js';

/** A little over the 3 minutes in which vCenter's single sign-on counts the failures that lock an account. */
const WINDOW_MS = 200_000;
const MAX_FAILURES_IN_WINDOW = 2;
const MAX_PAUSE_MS = 900_000;

interface Credentials {
  host: string;
  user: string;
  password: string;
}

interface Refusal {
  host: string;
  password: string;
  fault: VCenterFault;
  at: number;
  /** How long this vCenter is not asked with this password. */
  pauseMs: number;
}

/**
 * Rations the failed logins of one user, because they lock the account that the CSI driver shares.
 * Linked vCenters count failures together, so a process has one Account for a user, whichever controller, config or
 * vCenter names it.
 */
export class Account {
  static readonly #all = new Map<string, Account>();
  #turn: Promise<unknown> = Promise.resolve();
  readonly #refusals = new Map<string, Refusal>();
  /** When the latest logins were refused or went unanswered. */
  #failures: number[] = [];

  /** `NAME@domain` and `DOMAIN\name` are the same account. */
  static of(user: string): Account {
    const name = user.toLowerCase().replace(/^(.*)\\(.*)$/, '$2@$1');
    const account = Account.#all.get(name) ?? new Account();
    Account.#all.set(name, account);
    return account;
  }

  /** Throws if a login must not be tried now. */
  checkAllowed({ host, user, password }: Credentials): void {
    const now = performance.now();
    for (const refusal of this.#refusals.values()) {
      // Other vCenters wait less, because their user may have the same name and yet be another account.
      const pauseMs = refusal.host === host ? refusal.pauseMs : WINDOW_MS;
      if (refusal.password === password && now < refusal.at + pauseMs) throw refusal.fault;
    }
    this.#failures = this.#failures.filter((at) => now < at + WINDOW_MS);
    if (this.#failures.length >= MAX_FAILURES_IN_WINDOW) {
      throw new UnusableError(
        `${MAX_FAILURES_IN_WINDOW} logins of ${user} have just failed, so the next waits up to ${WINDOW_MS / 1000} s to keep the account from being locked`,
      );
    }
  }

  /** Sends one login at a time, so that each knows how the last one ended. */
  logIn<T>(credentials: Credentials, send: () => Promise<T>): Promise<T> {
    const attempt = this.#turn.then(() => this.#attempt(credentials, send));
    this.#turn = attempt.catch(() => undefined);
    return attempt;
  }

  async #attempt<T>(credentials: Credentials, send: () => Promise<T>): Promise<T> {
    this.checkAllowed(credentials);
    const { host, user, password } = credentials;
    const key = JSON.stringify([host, password]);
    try {
      const reply = await send();
      this.#refusals.delete(key);
      return reply;
    } catch (error) {
      const at = performance.now();
      // The answer that was lost may have been a refusal.
      if (error instanceof TransportError && error.sent) this.#failures.push(at);
      if (!(error instanceof VCenterFault)) throw error;
      // Without the server's text: a parser's complaint can quote the request.
      const fault = new VCenterFault(error.type, `${host} refused the login of ${user}`);
      if (isFault(error, 'InvalidLogin', 'PasswordExpired')) {
        const last = this.#refusals.get(key);
        const pauseMs = last ? Math.min(2 * last.pauseMs, MAX_PAUSE_MS) : WINDOW_MS;
        this.#refusals.set(key, { host, password, fault, at, pauseMs });
        this.#failures.push(at);
      }
      throw fault;
    }
  }
}
