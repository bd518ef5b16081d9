import type { OutgoingHttpHeaders } from 'node:http';
import type { ApiError } from '../ApiError.js';

export interface Outgoing {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body: string | undefined;
}

export interface Receiver {
  onStatus: (status: number, retryAfter: string | undefined) => void;
  onText: (text: string) => void;
  /** With an error, the reply is not whole. */
  onEnd: (error?: ApiError) => void;
}

/** One socket to the API server, and the version of HTTP that is spoken on it. */
export interface Connection {
  /** It takes no more requests, and never will. */
  readonly isClosed: boolean;
  /** A request would go out at once, and wait behind no other. */
  readonly hasRoom: boolean;
  /** Returns a function that cancels the request. */
  start(outgoing: Outgoing, receiver: Receiver): () => void;
  /** Lets the requests under way end. */
  close(): void;
}
