// Redfish services redirect, for instance to add a slash at the end of a path.
import { posix } from 'node:path';
import type { HttpReply, HttpRequest } from './pinnedHttps.js';

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface FinalReply extends HttpReply {
  /** What gave this reply. */
  url: URL;
  /** If it is a redirect, why that was not followed. It quotes nothing of the reply. */
  unfollowed?: string;
}

/** A 303 points to the result of a POST, and a 302 may. It counts as a move if it keeps the last part of the path. */
function mayBeCarriedOut(status: number, from: URL, to: URL): boolean {
  return status === 303 || (status === 302 && posix.basename(from.pathname) !== posix.basename(to.pathname));
}

/** Sends the same request wherever it has moved within the origin, as it bears credentials. */
export async function followRedirects(
  origin: string,
  request: HttpRequest,
  send: (request: HttpRequest) => Promise<HttpReply>,
): Promise<FinalReply> {
  const asked = new Set<string>();
  for (let { path } = request; ;) {
    asked.add(path);
    const reply = { ...(await send({ ...request, path })), url: new URL(origin + path) };
    if (!REDIRECTS.includes(reply.status)) return reply;
    const next = reply.headers.location ? URL.parse(reply.headers.location, reply.url.href) : null;
    const stop = (why: string): FinalReply => ({ ...reply, unfollowed: `redirects ${why}` });
    if (!next) return stop('with no valid Location');
    if (next.origin !== origin) return stop('to another origin than that of spec.pxe.redfish.url');
    if (request.method !== 'GET' && mayBeCarriedOut(reply.status, reply.url, next)) return stop('to another resource');
    path = next.pathname + next.search;
    if (asked.has(path)) return stop('in a circle');
    if (asked.size > MAX_REDIRECTS) return stop(`more than ${MAX_REDIRECTS} times`);
  }
}
