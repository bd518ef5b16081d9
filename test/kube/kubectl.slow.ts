// kubectl and we get the same files and variables. A real API server says who each of us is.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { KeyObject, webcrypto } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { ControlPlane } from '../../src/dev/ControlPlane.js';
import { loadEndpoint } from '../../src/kube/config/loadEndpoint.js';
import { KubeClient } from '../../src/kube/KubeClient.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { eventually, scratchFolder } from '../support/cluster.js';
import { INTERLOCK, start } from '../support/interlock.js';
import { Gateway } from './Gateway.js';
import { Proxy } from './Proxy.js';

/** Only our proxies resolve it. Its first label is too long for DNS, so no query leaves this machine. */
const FAR = `${'x'.repeat(64)}.cluster.test`;
const ACCOUNTS = { kind: 'ServiceAccount', apiVersion: 'v1', plural: 'serviceaccounts', namespaced: true };
const REVIEWS = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
const EXEC_VERSION = 'client.authentication.k8s.io/v1';
const KUBECTL = join(process.env.INTERLOCK_BINARIES, 'kubectl');

const scratch = scratchFolder();
const tokens: Record<string, string> = {};
let plane: ControlPlane, gateway: Gateway, oldGateway: Gateway, proxies: Record<string, Proxy>, tls, client;

function save(name: string, content: string | Buffer | object) {
  const file = join(scratch.path, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content), {
    mode: 0o700,
  });
  return file;
}

beforeAll(async () => {
  plane = new ControlPlane({ binaries: dirname(KUBECTL), dir: join(scratch.path, 'plane'), onCrash: console.error });
  await plane.start();
  [tls, client] = [await issueCertificate(['127.0.0.1', '0.0.0.0', FAR, 'inner.test']), await issueCertificate()];
  gateway = await new Gateway(plane, tls, 'HTTP/2').start();
  oldGateway = await new Gateway(plane, tls, 'HTTP/1.1').start();
  proxies = {};
  for (const scheme of ['http', 'https', 'socks5'] as const) proxies[scheme] = await new Proxy(scheme, tls).start();
  tokens.admin = JSON.parse(readFileSync(plane.kubeconfig, 'utf8')).users[0].user.token;
  for (const name of ['ann', 'bob']) {
    const metadata = { name, namespace: 'kube-system' };
    await plane.client.create(ACCOUNTS, { metadata });
    tokens[name] = (await plane.client.create(ACCOUNTS, { metadata, spec: {} }, { subresource: 'token' })).status.token;
  }
  for (const [name, content] of Object.entries({ 'ca.crt': tls.cert, 'me.crt': client.cert, 'me.key': client.key }))
    save(`beside/${name}`, content);
  save('beside/token', `${tokens.bob}\n`);
  // Each run logs what it was told, and prints the next of its arguments.
  save(
    'beside/plugin',
    '#!/bin/sh\nprintf "%s\\n" "$(echo "$KUBERNETES_EXEC_INFO")" >> "$LOG"\n' +
      'n=$(wc -l < "$LOG"); [ "$n" -gt $# ] && n=$#; shift $((n - 1)); printf %s "$1"\n',
  );
});
afterAll(async () => {
  for (const server of [gateway, oldGateway, ...Object.values(proxies ?? {})]) server?.stop();
  await plane?.stop();
  scratch.remove();
});

/** One context, cluster and user, all called `name`. The server is the gateway's path of that name. */
function kubeconfig(name: string, user: object = { token: tokens.ann }, cluster = {}, host = '127.0.0.1') {
  const server = `https://${host}:${gateway.port}/${name}`;
  return {
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(tls.cert), ...cluster } }],
    users: [{ name, user }],
  };
}
const only = (...args: Parameters<typeof kubeconfig>) => ({ kubeconfig: save('beside/config', kubeconfig(...args)) });
const list = (...files: string[]) => ({ env: { KUBECONFIG: files.join(delimiter) } });
const dev = () => save('dev', kubeconfig('dev'));
const prod = () => save('prod', kubeconfig('prod', { token: tokens.bob }));
const account = (name: string) => `system:serviceaccount:kube-system:${name}`;
const execLog = join(scratch.path, 'exec.log');
const exec = (statuses: object[], more = {}) => ({
  exec: {
    apiVersion: EXEC_VERSION,
    command: './plugin',
    args: statuses.map((status) => JSON.stringify({ apiVersion: EXEC_VERSION, kind: 'ExecCredential', status })),
    env: [{ name: 'LOG', value: execLog }],
    interactiveMode: 'Never',
    ...more,
  },
});

// Nothing else of this machine's environment, so none of its proxies.
const envOf = (env) => ({ PATH: process.env.PATH, HOME: join(scratch.path, 'home'), ...env });
const flagsOf = (flags) => Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
const execRuns = () => (existsSync(execLog) ? readFileSync(execLog, 'utf8').trim().split('\n') : []);

async function askKubectl({ env = {}, ...flags }) {
  const argv = [KUBECTL, 'auth', 'whoami', '-o=json', ...flagsOf(flags)];
  const { status, stdout, stderr } = await start(argv, { env: envOf(env), stdio: ['ignore', 'pipe', 'pipe'] }).ended;
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout).status.userInfo;
}

async function askUs({ env = {}, ...flags }) {
  const us = new KubeClient(loadEndpoint(flags, envOf(env)));
  return (await us.request('POST', REVIEWS, {}).finally(() => us.close())).status.userInfo;
}

async function observe(ask, given) {
  for (const record of [gateway.seen, oldGateway.seen, ...Object.values(proxies).map(({ tunnels }) => tunnels)])
    record.length = 0;
  rmSync(execLog, { force: true });
  const { error, ...user } = await ask(given).catch(({ message }) => ({ error: message }));
  const last = [...gateway.seen, ...oldGateway.seen].at(-1);
  const seen = {
    ...user,
    failed: error !== undefined,
    server: last?.prefix,
    authorization: last?.headers.authorization,
    certificate: last?.certificate,
    tunnels: [...new Set(Object.values(proxies).flatMap(({ tunnels }) => tunnels))],
    execInfo: execRuns().map((line) => JSON.parse(line))[0],
  };
  return { seen, error };
}

/** Gives what both did, and our error. */
async function agreed(given) {
  const [theirs, ours] = [await observe(askKubectl, given), await observe(askUs, given)];
  expect({ ...ours.seen, errors: [theirs.error, ours.error] }).toEqual({ ...theirs.seen, errors: expect.anything() });
  return { ...ours.seen, error: ours.error };
}

describe('the files', () => {
  const saved = (encode: (text: string) => string | Buffer) => ({
    kubeconfig: save('saved', encode(`# é\n${stringify(kubeconfig('dev'))}`.replaceAll('\n', '\r\n'))),
  });
  const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const part = (config, ...keys: string[]) => save('parts/part', Object.fromEntries(keys.map((k) => [k, config[k]])));

  test.each([
    ['the first current-context wins', () => list(dev(), prod()), '/dev', 'ann'],
    ['in either order', () => list(prod(), dev()), '/prod', 'bob'],
    ['a missing or empty file is skipped', () => list('/no/such', '', save('empty', ''), dev(), dev()), '/dev', 'ann'],
    ['--context picks from any file', () => ({ ...list(dev(), prod()), context: 'prod' }), '/prod', 'bob'],
    ['--kubeconfig wins over the list', () => ({ ...list(dev()), kubeconfig: prod() }), '/prod', 'bob'],
    [
      'a file may hold only current-context',
      () => list(part(kubeconfig('prod'), 'current-context'), dev(), prod()),
      '/prod',
      'bob',
    ],
    [
      'the first user of a name wins whole, with paths from its own folder',
      () => list(part(kubeconfig('dev', { tokenFile: '../beside/token' }), 'users'), dev()),
      '/dev',
      'bob',
    ],
    [
      'the first cluster of a name wins',
      () => list(part(kubeconfig('dev', {}, kubeconfig('other').clusters[0].cluster), 'clusters'), dev()),
      '/other',
      'ann',
    ],
    [
      'the first context of a name wins',
      () =>
        list(save('mix', { contexts: [{ name: 'dev', context: { cluster: 'prod', user: 'dev' } }] }), dev(), prod()),
      '/prod',
      'ann',
    ],
    ['with neither, ~/.kube/config', () => (save('home/.kube/config', kubeconfig('home')), {}), '/home', 'ann'],
    [
      'also in a pod',
      () => ({ env: { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: gateway.port } }),
      '/home',
      'ann',
    ],
    ['UTF-8 with a byte-order mark', () => saved((text) => `\uFEFF${text}`), '/dev', 'ann'],
    ['UTF-16, as PowerShell saves it', () => saved(utf16), '/dev', 'ann'],
    ['big-endian UTF-16', () => saved((text) => utf16(text).swap16()), '/dev', 'ann'],
    ['a bare CR at the end of each line', () => saved((text) => text.replaceAll('\n', '')), '/dev', 'ann'],
    ['JSON with tabs', () => saved(() => JSON.stringify(kubeconfig('dev'), null, '\t')), '/dev', 'ann'],
    [
      'a repeated key, and a second document',
      () => saved((text) => `current-context: no\n${text}---\nusers: []\n`),
      '/dev',
      'ann',
    ],
  ])('%s', async (_, given, server, user) => {
    expect(await agreed(given())).toMatchObject({ server, username: account(user) });
  });

  const naming = (context) => ({
    kubeconfig: save('dangling', { ...kubeconfig('dev'), contexts: [{ name: 'dev', context }] }),
  });
  test.each([
    ['a missing --kubeconfig', () => ({ kubeconfig: '/no/such' }), 'there is no file /no/such'],
    ['a missing --context', () => ({ kubeconfig: dev(), context: 'gone' }), 'the context "gone" does not exist'],
    [
      'a dangling current-context',
      () => list(part(kubeconfig('gone'), 'current-context'), dev()),
      'the context "gone" does not exist',
    ],
    ['a broken file in the list', () => list(dev(), save('broken', 'a: [')), 'broken: its YAML is broken at line 1'],
    ['a missing tokenFile', () => only('dev', { tokenFile: 'gone' }), 'cannot read the tokenFile'],
    ['as-groups without as', () => only('dev', { token: tokens.admin, 'as-groups': ['a'] }), 'need "as"'],
    ['a certificate without its key', () => only('dev', { 'client-certificate': 'me.crt' }), 'no client-key'],
    [
      'a server that is not trusted',
      () => only('dev', undefined, { 'certificate-authority-data': btoa(client.cert) }),
      'self-signed',
    ],
    ['another tls-server-name', () => only('dev', undefined, { 'tls-server-name': 'outer.test' }), 'outer.test'],
    [
      'a proxy-url of another kind',
      () => only('dev', undefined, { 'proxy-url': 'ftp://127.0.0.1:1' }),
      'proxy-url is not',
    ],
    [
      'a plugin that is not there',
      () => only('dev', exec([], { command: 'gone', installHint: 'Get it.' })),
      'gone was not found. Get it.',
    ],
    ['a plugin that fails', () => only('dev', exec([], { command: 'false' })), 'false ended with status 1'],
    ['a plugin that gives nothing', () => only('dev', exec([{}])), 'neither a token nor a certificate'],
    [
      'a plugin that needs a terminal',
      () => only('dev', exec([{ token: 't' }], { interactiveMode: 'Always' })),
      'needs a terminal',
    ],
  ])('%s stops both before any request', async (_, given, why) => {
    expect(await agreed(given())).toMatchObject({ server: undefined, error: expect.stringContaining(why) });
  });

  // kubectl fails here too, but by asking for a password, or by trying localhost:8080.
  test.each([
    [{ cluster: 'dev', user: 'gone' }, 'the user "gone" of the context "dev" does not exist'],
    [{ cluster: 'gone', user: 'dev' }, 'the cluster "gone" of the context "dev" does not exist'],
  ])('the context %j is an error with that name', async (context, why) => {
    const env = { KUBERNETES_MASTER: `https://127.0.0.1:${gateway.port}/nowhere` };
    expect(await agreed({ ...naming(context), env })).toMatchObject({ error: expect.stringContaining(why) });
  });
});

describe('the user', () => {
  const certificate = { 'client-certificate': 'me.crt', 'client-key': 'me.key' };
  const asAnn = { username: account('ann') };
  const withCertificate = { certificate: expect.stringMatching(/^interlock-/) };
  const idToken = `e30.${Buffer.from('{"exp":4000000000}').toString('base64url')}.e30`;
  const oidc = { 'id-token': idToken, 'client-id': 'us', 'idp-issuer-url': 'https://127.0.0.1:1' };

  test.each([
    ['a tokenFile beside the kubeconfig', () => ({ tokenFile: 'token' }), { username: account('bob') }],
    ['a tokenFile over a token', () => ({ token: tokens.ann, tokenFile: 'token' }), { username: account('bob') }],
    ['a token, if the tokenFile is missing', () => ({ token: tokens.ann, tokenFile: 'gone' }), asAnn],
    ['a certificate in files', () => ({ ...certificate, token: tokens.ann }), withCertificate],
    [
      'a certificate inside',
      () => ({ 'client-certificate-data': btoa(client.cert), 'client-key-data': btoa(client.key) }),
      withCertificate,
    ],
    ['a name and password', () => ({ username: 'ann', password: 'p:é' }), { authorization: 'Basic YW5uOnA6w6k=' }],
    [
      'the oidc auth provider',
      () => ({ 'auth-provider': { name: 'oidc', config: oidc } }),
      { authorization: `Bearer ${idToken}` },
    ],
    [
      'an exec plugin beside the kubeconfig',
      () => exec([{ token: tokens.ann }]),
      { ...asAnn, execInfo: { spec: { interactive: false } } },
    ],
    [
      'an exec plugin that gives a certificate',
      () => exec([{ clientCertificateData: client.cert, clientKeyData: client.key }]),
      withCertificate,
    ],
    [
      'a token over an exec plugin',
      () => ({ token: tokens.ann, ...exec([{ token: tokens.bob }]) }),
      { ...asAnn, execInfo: undefined },
    ],
    [
      'a certificate over an exec plugin',
      () => ({ ...certificate, ...exec([{ token: tokens.bob }]) }),
      { execInfo: undefined },
    ],
  ])('%s', async (_, user, expected) => {
    expect(await agreed(only('dev', user()))).toMatchObject({ server: '/dev', ...expected });
  });

  test.each(['HTTP/2', 'HTTP/1.1'])('impersonation over %s', async (protocol) => {
    const extra = { 'example.com/scopes': ['read', 'a, b'] };
    const user = {
      token: tokens.admin,
      as: 'Zoë 李',
      'as-uid': '7',
      'as-groups': ['a', 'b,c'],
      'as-user-extra': extra,
    };
    const server = `https://127.0.0.1:${(protocol === 'HTTP/2' ? gateway : oldGateway).port}/dev/`;
    expect(await agreed(only('dev', user, { server }))).toMatchObject({
      username: 'Zoë 李',
      uid: '7',
      groups: ['a', 'b,c', 'system:authenticated'],
      extra,
    });
  });

  test('an exec plugin that asks is told of the cluster', async () => {
    const config = { audience: 'x', port: 1, strict: true };
    const cluster = {
      'tls-server-name': 'inner.test',
      extensions: [{ name: 'client.authentication.k8s.io/exec', extension: config }],
    };
    const { execInfo } = await agreed(
      only('dev', exec([{ token: tokens.ann }], { provideClusterInfo: true }), cluster),
    );
    expect(execInfo.spec.cluster).toMatchObject({ config, 'certificate-authority-data': btoa(tls.cert) });
  });

  test.each([
    ['is kept with no expiry', () => [{ token: tokens.admin }], 1],
    ['is kept until it expires', () => [{ token: tokens.admin, expirationTimestamp: '2999-01-01T00:00:00Z' }], 1],
    [
      'is not kept once it has expired',
      () => [{ token: tokens.admin, expirationTimestamp: '2001-01-01T00:00:00Z' }, { token: tokens.admin }],
      2,
    ],
    ['is not kept after a 401', () => [{ token: 'revoked' }, { token: tokens.admin }], 2],
  ])("an exec plugin's answer %s", async (_, statuses, runs) => {
    const given = only('dev', exec(statuses()));
    const names = ['kube-system', 'kube-public', 'kube-system'];
    rmSync(execLog, { force: true });
    const { stdout, stderr } = await start([KUBECTL, 'get', 'namespaces', ...names, ...flagsOf(given)], {
      env: envOf({}),
    }).ended;
    expect(stdout || stderr).toContain('kube-public');
    const theirs = execRuns().length;
    rmSync(execLog);
    const us = new KubeClient(loadEndpoint(given, envOf({})));
    for (const name of names) await us.request('GET', `/api/v1/namespaces/${name}`);
    us.close();
    expect([theirs, execRuns().length]).toEqual([runs, runs]);
  });
});

describe('the way to the server', () => {
  const noCa = { 'certificate-authority-data': undefined };
  const reached = { server: '/dev', username: account('ann') };

  test.each([
    { ...noCa, 'certificate-authority': 'ca.crt' },
    { ...noCa, 'insecure-skip-tls-verify': true },
    { 'tls-server-name': 'inner.test' },
    { 'tls-server-name': '0.0.0.0' },
  ])('%j', async (cluster) => {
    expect(await agreed(only('dev', undefined, cluster))).toMatchObject(reached);
  });

  test('the certificate-authority need not be a root', async () => {
    const { X509CertificateGenerator, SubjectAlternativeNameExtension } = await import('@peculiar/x509');
    const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
    const [own, root] = await Promise.all([1, 2].map(() => webcrypto.subtle.generateKey(algorithm, true, ['sign'])));
    const issued = await X509CertificateGenerator.create({
      ...{
        subject: 'CN=gateway',
        issuer: 'CN=unknown root',
        notBefore: new Date(Date.now() - 60_000),
        signingAlgorithm: algorithm,
      },
      ...{ publicKey: own.publicKey, signingKey: root.privateKey },
      extensions: [new SubjectAlternativeNameExtension([{ type: 'ip', value: '127.0.0.1' }])],
    });
    const [cert, key] = [
      issued.toString('pem'),
      KeyObject.from(own.privateKey).export({ type: 'pkcs8', format: 'pem' }),
    ];
    const other = await new Gateway(plane, { cert, key }, 'HTTP/2').start();
    const cluster = { server: `https://127.0.0.1:${other.port}/dev`, 'certificate-authority-data': btoa(cert) };
    expect(await agreed(only('dev', undefined, cluster)).finally(() => other.stop())).toMatchObject({ failed: false });
  });

  test.each(['http', 'https', 'socks5'])('a proxy-url of %s, with a login, whatever NO_PROXY says', async (scheme) => {
    const given = only('dev', undefined, { 'proxy-url': proxies[scheme].url('me:p%40ss') }, FAR);
    expect(await agreed({ ...given, env: { NO_PROXY: '*' } })).toMatchObject({
      ...reached,
      tunnels: [`me:p@ss ${FAR}:${gateway.port}`],
    });
  });

  test('a proxy that refuses is named, and its password is not', async () => {
    const { error } = await agreed(only('dev', undefined, { 'proxy-url': proxies.http.url('stranger:hunter2') }, FAR));
    expect(error).toBe(
      `cannot reach the API server: the proxy 127.0.0.1:${proxies.http.port}: it answered CONNECT with HTTP 407`,
    );
  });

  // To Go, 0.0.0.0 is not loopback, though a connection to it stays there.
  test.each([
    ['far', '', true],
    ['far', 'other.test, CLUSTER.test', false],
    ['far', '.cluster.test', false],
    ['far', '*.cluster.test:PORT', false],
    ['far', 'cluster.test:1,luster.test,.FAR', true],
    ['far', '*', false],
    ['0.0.0.0', '10.0.0.0/8,0.0.0.0:1,0,::/0', true],
    ['0.0.0.0', '0.0.0.0/8', false],
    ['0.0.0.0', '0.0.0.0:PORT', false],
    ['127.0.0.1', '', false],
  ])('for %s with NO_PROXY=%s, HTTPS_PROXY is used: %s', async (host, exceptions, used) => {
    const env = {
      HTTPS_PROXY: proxies.http.url(),
      NO_PROXY: exceptions.replace('PORT', `${gateway.port}`).replace('FAR', FAR),
    };
    const { tunnels, failed } = await agreed({ ...only('dev', undefined, {}, host === 'far' ? FAR : host), env });
    expect([tunnels.length, failed]).toEqual([Number(used), host === 'far' && !used]);
  });

  test('https_proxy counts in lower case and with no scheme, and HTTP_PROXY does not', async () => {
    const [given, address] = [only('dev', undefined, {}, FAR), `127.0.0.1:${proxies.http.port}`];
    expect(await agreed({ ...given, env: { https_proxy: address } })).toMatchObject(reached);
    expect(await agreed({ ...given, env: { HTTP_PROXY: address } })).toMatchObject({ tunnels: [] });
  });
});

test.each([
  ['interlock explain', ['explain', 'machine/one']],
  ['interlock doctor', ['doctor']],
  ['interlock plan', ['plan', 'pool']],
  ['kubectl unbounded', undefined],
])('%s goes to the first file of the list, or to --context', async (_, args) => {
  const command = args ? [...INTERLOCK, ...args] : [process.execPath, 'bin/kubectl-unbounded.js', 'config', 'get'];
  const serversWith = async (...flags: string[]) => {
    gateway.seen.length = 0;
    await start([...command, ...flags], { env: envOf(list(dev(), prod()).env) }).ended;
    return [...new Set(gateway.seen.map(({ prefix }) => prefix))];
  };
  expect([await serversWith(), await serversWith('--context=prod')]).toEqual([['/dev'], ['/prod']]);
});

test('kubectl unbounded says when the cluster lacks its kinds', async () => {
  const argv = [
    process.execPath,
    'bin/kubectl-unbounded.js',
    'config',
    'get',
    'web',
    `--kubeconfig=${plane.kubeconfig}`,
  ];
  expect((await start(argv).ended).stderr).toContain('is the machines controller installed?');
});

test('dev, its controller and the kubectl that it sets up all go to --context, through its proxy', async () => {
  const [first, second] = [
    kubeconfig('prod'),
    kubeconfig('dev', { token: tokens.admin }, { 'proxy-url': proxies.http.url() }, FAR),
  ];
  const both = Object.fromEntries(
    ['contexts', 'clusters', 'users'].map((key) => [key, [...first[key], ...second[key]]]),
  );
  const [file, dir] = [save('both', { ...first, ...both }), join(scratch.path, '.interlock')];
  const flags = [`--kubeconfig=${file}`, '--context=dev', `--dir=${dir}`, '--project=test/fixtures/guards'];
  gateway.seen.length = 0;
  const session = start([...INTERLOCK, 'dev', ...flags], { env: envOf({}) });
  try {
    await eventually(() => expect(session.seen.stdout + session.seen.stderr).toContain('Ctrl-C'));
    const [, KUBECONFIG] = /export KUBECONFIG=(\S+)/.exec(session.seen.stdout);
    expect(await askKubectl({ env: { KUBECONFIG } })).toMatchObject({ username: 'admin' });
    expect([...new Set(gateway.seen.map(({ prefix }) => prefix))]).toEqual(['/dev']);
    const info = JSON.parse(readFileSync(join(dir, 'dev.json'), 'utf8'));
    expect(info).toMatchObject({ kubeconfig: file, context: 'dev' });
    const controllers = info.run.find((word) => word.startsWith('--kubeconfig=')).split('=')[1];
    expect((await agreed({ kubeconfig: controllers })).username).toMatch(/^system:serviceaccount:.*-dev$/);
  } finally {
    session.child.kill();
    await session.ended;
  }
});
