import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { decodeText } from '../../text/decodeText.js';
import { messageOf } from '../../text/messageOf.js';
import type { Credentials, TlsOptions } from '../Endpoint.js';
import type { ExecPlugin } from './ExecPlugin.js';
import type { Context } from './kubeconfig.js';
import type { User } from './kubeconfigFile.js';

/** Who we are in this context, in kubectl's order of precedence. */
export async function credentialsOf(
  { server, cluster, user }: Context,
  plugin: ExecPlugin,
  signal: AbortSignal | undefined,
): Promise<Credentials> {
  const headers = impersonationOf(user);
  // No secret goes out in the clear.
  if (server.protocol === 'http:') return { tls: {}, headers };
  const ca = pemOf(cluster, 'certificate-authority');
  const tls: TlsOptions = {
    ca,
    cert: pemOf(user, 'client-certificate'),
    key: pemOf(user, 'client-key'),
    ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
    ...(cluster['insecure-skip-tls-verify'] && { rejectUnauthorized: false }),
  };
  if (tls.cert && !tls.key) throw new Error('the kubeconfig has a client-certificate and no client-key');
  const authorization = await authorizationOf(user);
  if (authorization) return { tls, headers: { ...headers, authorization } };
  if (!user.exec || tls.cert) return { tls, headers };
  const { token, cert, key, expiresAt, onRejected } = await plugin.credential(user.exec, { cluster, ca }, signal);
  if (token) headers.authorization = bearer(token);
  return { tls: { ...tls, cert, key }, headers, expiresAt, onRejected };
}

async function authorizationOf(user: User): Promise<string | undefined> {
  const token = tokenOf(user);
  if (token) return bearer(token);
  if (user.username) return `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  return user['auth-provider'] && !user.exec ? askAuthProvider(user['auth-provider']) : undefined;
}

/** The file wins, as it is the one that is kept fresh. */
function tokenOf({ token, tokenFile, 'token-file': otherFile }: User): string | undefined {
  const file = tokenFile || (token ? undefined : otherFile);
  if (!file || (token && !existsSync(file))) return token ?? undefined;
  const found = readText(file, 'tokenFile').trim() || token;
  if (!found) throw new Error(`the tokenFile ${file} is empty`);
  return found;
}

function bearer(token: string): string {
  if (/[^ -~]/.test(token.trim())) throw new Error('the token has a line break, or a character beyond ASCII');
  return `Bearer ${token.trim()}`;
}

/** client-node takes time and memory to load, so only its oidc, gcp and azure providers bring it in. */
async function askAuthProvider(authProvider: User['auth-provider']): Promise<string | undefined> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'cluster', server: 'https://unused.invalid', skipTLSVerify: false },
    { name: 'user', authProvider },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return (options.headers as Record<string, string> | undefined)?.Authorization?.trim();
}

function impersonationOf(user: User): Credentials['headers'] {
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const given = Object.entries<readonly string[]>({
    user: user.as ? [user.as] : [],
    uid: user['as-uid'] ? [user['as-uid']] : [],
    group: user['as-groups'] ?? [],
    ...Object.fromEntries(extras.map(([key, values]) => [`extra-${encodeURIComponent(key).toLowerCase()}`, values])),
  }).filter(([, values]) => values.length > 0);
  if (given.length > 0 && !user.as) throw new Error('as-uid, as-groups and as-user-extra need "as" in the kubeconfig');
  // Node would drop such a header, and we would act with our own rights.
  if (given.some(([, values]) => values.some((value) => /\p{Cc}|^ | $/u.test(value))))
    throw new Error('a name to impersonate has a control character, or a space at one end');
  // Node sends each character of a header as one byte, and the server reads UTF-8.
  const asBytes = (value: string): string => Buffer.from(value).toString('latin1');
  return Object.fromEntries(given.map(([name, values]) => [`impersonate-${name}`, values.map(asBytes)]));
}

function pemOf<K extends string>(entry: Partial<Record<K | `${K}-data`, unknown>>, key: K): string | undefined {
  const [file, data] = [entry[key], entry[`${key}-data`]] as (string | null | undefined)[];
  if (file) return readText(file, key);
  return data ? Buffer.from(data, 'base64').toString() : undefined;
}

function readText(file: string, key: string): string {
  try {
    const text = decodeText(readFileSync(file));
    if (text === undefined) throw new Error(`${file} is not text`);
    return text;
  } catch (error) {
    throw new Error(`cannot read the ${key} of the kubeconfig: ${messageOf(error)}`);
  }
}
