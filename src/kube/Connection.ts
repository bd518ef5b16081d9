import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import { messageOf } from '../table/problem.js';
import { ApiError } from './ApiError.js';
import type { Credentials, Endpoint } from './kubeconfig.js';

const CONNECT_TIMEOUT_MS = 10_000;
const CREDENTIALS_MAX_AGE_MS = 50_000;
const PING_EVERY_MS = 15_000;

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PATCH' | 'PUT' | 'DELETE';
  path: string;
  body?: string | undefined;
  contentType?: string | undefined;
  timeoutMs: number;
  signal?: AbortSignal | undefined;
}

/** One kept-alive HTTP/2 connection to the API server, made again when it breaks or the TLS material changes. */
export class Connection {
  readonly #endpoint: Endpoint;
  #credentials: { value: Promise<Credentials>; readAt: number } | undefined;
  #session: { ready: Promise<ClientHttp2Session>; raw: ClientHttp2Session; tls: Credentials['tls'] } | undefined;
  #closed: boolean = false;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Hands over the body of a successful reply piece by piece, and gives its status. Any other outcome is an ApiError. */
  async send(request: HttpRequest, onText: (text: string) => void): Promise<number> {
    let stream: ClientHttp2Stream;
    try {
      const { tls, headers } = await this.#currentCredentials();
      const session = await this.#currentSession(tls);
      request.signal?.throwIfAborted();
      stream = session.request(
        {
          ...headers,
          ':method': request.method,
          ':path': this.#endpoint.server.pathname.replace(/\/$/, '') + request.path,
          accept: 'application/json',
          'user-agent': 'interlock',
          ...(request.body !== undefined && { 'content-type': request.contentType ?? 'application/json' }),
        },
        { endStream: request.body === undefined },
      );
    } catch (error) {
      this.#credentials = undefined;
      throw new ApiError(0, 'NotSent', `cannot reach the API server: ${messageOf(error)}`);
    }
    if (request.body !== undefined) stream.end(request.body);
    try {
      return await receive(stream, request, onText);
    } catch (error) {
      if (error instanceof ApiError && error.code === 401) this.#credentials = undefined;
      throw error;
    }
  }

  close(): void {
    this.#closed = true;
    this.#session?.raw.destroy();
  }

  #currentCredentials(): Promise<Credentials> {
    if (!this.#credentials || performance.now() - this.#credentials.readAt > CREDENTIALS_MAX_AGE_MS) {
      this.#credentials = { value: this.#endpoint.credentials(), readAt: performance.now() };
    }
    return this.#credentials.value;
  }

  #currentSession(tls: Credentials['tls']): Promise<ClientHttp2Session> {
    if (this.#closed) throw new Error('the connection is closed');
    const known = this.#session;
    if (known && !known.raw.closed && !known.raw.destroyed) {
      if (known.tls !== tls && JSON.stringify(known.tls) === JSON.stringify(tls)) known.tls = tls;
      if (known.tls === tls) return known.ready;
      known.raw.close();
    }
    const raw = connect(this.#endpoint.server.origin, {
      ...tls,
      maxSessionMemory: 256,
      settings: { initialWindowSize: 4 << 20 },
    });
    this.#session = { raw, tls, ready: opened(raw) };
    return this.#session.ready;
  }
}

function opened(session: ClientHttp2Session): Promise<ClientHttp2Session> {
  return new Promise((resolve, reject) => {
    let timer = setTimeout(() => session.destroy(new Error('timed out while connecting')), CONNECT_TIMEOUT_MS);
    let answered = true;
    session.on('error', reject);
    session.once('close', () => {
      clearTimeout(timer);
      reject(new Error('the connection closed'));
    });
    session.once('connect', () => {
      clearTimeout(timer);
      session.setLocalWindowSize(16 << 20);
      // A connection can die without a sound, and its watches would then wait for ever.
      timer = setInterval(() => {
        if (!answered) session.destroy(new Error('the connection stopped answering pings'));
        else if (!session.destroyed && !session.closed) answered = !session.ping((error) => (answered = !error));
      }, PING_EVERY_MS).unref();
      resolve(session);
    });
  });
}

function receive(
  stream: ClientHttp2Stream,
  { timeoutMs, signal }: HttpRequest,
  onText: (text: string) => void,
): Promise<number> {
  return new Promise((resolve, reject) => {
    let status = 0;
    let retryAfter: string | undefined;
    let failureBody = '';
    let failure: Error | undefined;
    const fail = (error: Error): void => {
      failure ??= error;
      stream.close(constants.NGHTTP2_CANCEL);
      // On a dead connection the close would never be confirmed.
      stream.destroy();
    };
    const unanswered = (why: string): void =>
      fail(new ApiError(0, 'NoAnswer', `no answer from the API server: ${why}`));
    const onAbort = (): void => unanswered('cancelled');
    const timer = setTimeout(() => unanswered(`timed out after ${timeoutMs} ms`), timeoutMs);
    signal?.addEventListener('abort', onAbort);
    stream.setEncoding('utf8');
    stream.on('response', (headers) => {
      status = headers[':status'] ?? 0;
      retryAfter = headers['retry-after'];
    });
    stream.on('data', (text: string) => {
      try {
        if (status >= 300) failureBody += text;
        else if (!failure) onText(text);
      } catch (error) {
        fail(error as Error);
      }
    });
    stream.on('error', (error: Error) => unanswered(error.message));
    stream.on('close', () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
      if (status >= 300) reject(ApiError.fromReply(status, failureBody, retryAfter));
      else if (failure) reject(failure);
      else if (status === 0 || stream.rstCode)
        reject(new ApiError(0, 'NoAnswer', 'the connection to the API server broke'));
      else resolve(status);
    });
  });
}
