// HTTPS to a server that is known only by the fingerprint of its certificate.
import { once } from 'node:events';
import { type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { isIP } from 'node:net';
import { type TLSSocket, connect } from 'node:tls';
import { EffectFault } from 'kube-interlock';
import type { BmcFault } from '../../../generated/controllers/machines.js';

const REQUEST_TIMEOUT_MS = 30_000;
const MAX_REPLY_BYTES = 1 << 20;

export interface HttpRequest {
  method: 'GET' | 'POST' | 'DELETE';
  path: string;
  headers?: Record<string, string>;
  body?: object;
}

export interface HttpReply {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

export function fail(fault: BmcFault, message: string): never {
  throw new EffectFault(fault, message);
}

/** The errors do not quote the text, which may hold a password. */
export function parseUrl(text: string): URL {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (url?.protocol !== 'https:') fail('Refused', 'spec.pxe.redfish.url must begin with https://');
  return url.username ? fail('Refused', 'spec.pxe.redfish.url must hold no credentials') : url;
}

async function open(url: URL, signal: AbortSignal): Promise<{ socket: TLSSocket; fingerprint: string }> {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const socket = connect({
    host,
    port: Number(url.port || 443),
    rejectUnauthorized: false,
    ...(!isIP(host) && { servername: host }),
  });
  try {
    await once(socket, 'secureConnect', { signal });
  } catch (error) {
    socket.destroy();
    fail('Unreachable', `the BMC ${url.host}: ${signal.aborted ? 'no answer in time' : (error as Error).message}`);
  }
  return { socket, fingerprint: socket.getPeerCertificate().fingerprint256.toLowerCase() };
}

function limited(signal: AbortSignal): AbortSignal {
  return AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]);
}

export async function fingerprintOf(url: URL, signal: AbortSignal): Promise<string> {
  const { socket, fingerprint } = await open(url, limited(signal));
  socket.destroy();
  return fingerprint;
}

/** No byte goes to a server with another certificate. An error that is no EffectFault means that the request was sent. */
export async function send(
  url: URL,
  pinned: string,
  { body, headers, ...rest }: HttpRequest,
  outer: AbortSignal,
): Promise<HttpReply> {
  const signal = limited(outer);
  const { socket, fingerprint } = await open(url, signal);
  try {
    if (fingerprint !== pinned.toLowerCase())
      fail(
        'Refused',
        `the BMC ${url.host} has the certificate ${fingerprint}, not the pinned one. If it was replaced, remove status.redfish.certFingerprint`,
      );
    const all = {
      host: url.host,
      accept: 'application/json',
      ...(body && { 'content-type': 'application/json' }),
      ...headers,
    };
    const outgoing = request({ ...rest, headers: all, signal, createConnection: () => socket });
    const [reply] = (await once(outgoing.end(body && JSON.stringify(body)), 'response')) as [IncomingMessage];
    let text = '';
    for await (const piece of reply.setEncoding('utf8') as AsyncIterable<string>) {
      text += piece;
      if (text.length > MAX_REPLY_BYTES) throw new Error('the reply is too long');
    }
    return { status: reply.statusCode ?? 0, headers: reply.headers, body: text };
  } finally {
    socket.destroy();
  }
}
