import { isDeepStrictEqual } from 'node:util';
import type { Credentials, Endpoint, TlsOptions } from '../Endpoint.js';

const MAX_AGE_MS = 50_000;

/** An endpoint's credentials, read once for all the requests that need them. */
export class CredentialCache {
  readonly #endpoint: Endpoint;
  readonly #closed: AbortSignal;
  #kept: { credentials: Credentials; readAt: number } | undefined;
  #reading: Promise<Credentials> | undefined;
  #tls: TlsOptions | undefined;

  constructor(endpoint: Endpoint, closed: AbortSignal) {
    this.#endpoint = endpoint;
    this.#closed = closed;
  }

  /** `tls` stays the same object until its content changes. */
  get(): Credentials | Promise<Credentials> {
    const { credentials, readAt = 0 } = this.#kept ?? {};
    if (credentials && performance.now() - readAt < MAX_AGE_MS && Date.now() < (credentials.expiresAt ?? Infinity))
      return credentials;
    return (this.#reading ??= this.#read().finally(() => (this.#reading = undefined)));
  }

  /** The next `get` reads again, unless these have been replaced already. */
  forget(credentials: Credentials): void {
    if (this.#kept?.credentials === credentials) this.#kept = undefined;
  }

  async #read(): Promise<Credentials> {
    const read = await this.#endpoint.credentials(this.#closed);
    if (!this.#tls || !isDeepStrictEqual(this.#tls, read.tls)) this.#tls = read.tls;
    this.#kept = { credentials: { ...read, tls: this.#tls }, readAt: performance.now() };
    return this.#kept.credentials;
  }
}
