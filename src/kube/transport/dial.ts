import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { type Socket, connect, isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { type SecureContext, connect as connectTls, createSecureContext } from 'node:tls';
import { messageOf } from '../../text/messageOf.js';
import { type Endpoint, type TlsOptions, addressOf } from '../Endpoint.js';

const KEEP_ALIVE_MS = 15_000;
/** So that certificates are parsed once, and not for each connection. */
const contexts = new WeakMap<TlsOptions, SecureContext>();

/** A socket to the server, through its proxy if it has one. The signal destroys it, even once it is open. */
export async function dial({ server, proxy }: Endpoint, tls: TlsOptions, signal: AbortSignal): Promise<Socket> {
  const socket = proxy
    ? await tunnel(proxy, server, tls, signal).catch((error: unknown) => {
        throw new Error(`the proxy ${proxy.host}: ${messageOf(signal.aborted ? signal.reason : error)}`);
      })
    : await open(server, signal);
  return server.protocol === 'https:' ? secure(socket, server, tls, ['h2', 'http/1.1'], signal) : socket;
}

function open(url: URL, signal: AbortSignal): Promise<Socket> {
  // HTTP/1.1 has no ping, so TCP has to notice a peer that is gone.
  const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS };
  return ready(connect({ ...addressOf(url), ...options }), 'connect', signal);
}

function secure(
  socket: Socket,
  url: URL,
  tls: TlsOptions,
  ALPNProtocols: string[],
  signal: AbortSignal,
): Promise<Socket> {
  // The certificate is checked against `host`. An address may not be sent as a server name.
  const host = tls.servername ?? addressOf(url).host;
  const servername = isIP(host) ? undefined : host;
  // To kubectl, the certificate-authority may be an intermediate one.
  const trust = { ...tls, allowPartialTrustChain: Boolean(tls.ca) };
  const secureContext = contexts.get(tls) ?? createSecureContext(trust);
  contexts.set(tls, secureContext);
  const options = { ...tls, secureContext, socket, host, servername, ALPNProtocols };
  return ready(connectTls(options), 'secureConnect', signal);
}

async function ready(socket: Socket, event: string, signal: AbortSignal): Promise<Socket> {
  // Whoever uses the socket learns of an error through its own listener, or through the close that follows.
  socket.on('error', () => undefined);
  signal.addEventListener('abort', () => socket.destroy(signal.reason as Error));
  await once(socket, event);
  return socket;
}

async function tunnel(proxy: URL, server: URL, tls: TlsOptions, signal: AbortSignal): Promise<Socket> {
  const [user, password] = [unescape(proxy.username), unescape(proxy.password)];
  const destination = addressOf(server);
  if (proxy.protocol.startsWith('socks')) {
    const { SocksClient } = await import('socks');
    signal.throwIfAborted();
    const { socket } = await SocksClient.createConnection({
      command: 'connect',
      proxy: { ...addressOf(proxy), type: 5, ...(user && { userId: user, password }) },
      destination,
      existing_socket: await open(proxy, signal),
    });
    return socket;
  }
  const plain = await open(proxy, signal);
  // kubectl, too, holds an https proxy to the cluster's TLS settings.
  const socket = proxy.protocol === 'https:' ? await secure(plain, proxy, tls, ['http/1.1'], signal) : plain;
  const path = `${server.hostname}:${destination.port}`;
  const authorization = `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
  const headers = { host: path, connection: 'keep-alive', ...(user && { 'proxy-authorization': authorization }) };
  const asked = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode }] = (await once(asked, 'connect')) as [IncomingMessage];
  if (statusCode !== 200) throw new Error(`it answered CONNECT with HTTP ${statusCode}`);
  return socket;
}
