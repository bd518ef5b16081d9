import { BlockList, isIP } from 'node:net';
import { addressOf } from '../Endpoint.js';

/** The cluster's `proxy-url`, or else the environment's proxy, by the rules of Go, which kubectl follows. */
export function proxyFor(server: URL, proxyUrl: string | null | undefined, env: NodeJS.ProcessEnv): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, 'proxy-url');
  const variable = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const name = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const [proxy, address] = [variable(name), addressOf(server)];
  if (!proxy || address.host === 'localhost') return undefined;
  const exceptions = ['127.0.0.0/8', '::1', ...variable('NO_PROXY').toLowerCase().split(',')];
  if (exceptions.some((entry) => covers(entry.trim(), address))) return undefined;
  return parseProxy(proxy.includes('://') ? proxy : `http://${proxy}`, name);
}

/** The error leaves out the URL, which may hold a password. */
function parseProxy(text: string, source: string): URL {
  const url = URL.parse(text);
  if (url?.hostname && ['http:', 'https:', 'socks5:', 'socks5h:'].includes(url.protocol)) return url;
  throw new Error(`${source} is not an http, https or socks5 URL`);
}

/** An entry of NO_PROXY is `*`, a CIDR block, or an address or a domain with an optional port. */
function covers(entry: string, { host, port }: { host: string; port: number }): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return inBlock(host, network, Number(bits));
  const [, name = entry, onlyPort] = /^\[(.+)\]:(\d+)$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (!name || (onlyPort && Number(onlyPort) !== port)) return false;
  if (isIP(host)) return inBlock(host, name);
  // With a leading dot, only the names below it.
  return /^\*?\./.test(name) ? host.endsWith(name.replace('*', '')) : `.${host}`.endsWith(`.${name}`);
}

function inBlock(host: string, network: string, bits?: number): boolean {
  const [family, allBits] = isIP(host) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (!isIP(host) || isIP(host) !== isIP(network) || (bits ?? 0) > allBits) return false;
  const block = new BlockList();
  block.addSubnet(network, bits ?? allBits, family);
  return block.check(host, family);
}
