// What kubectl cannot judge. kubectl.slow.ts has the rest.
import { afterAll, describe, expect, test } from '@jest/globals';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { ExecPlugin } from '../../src/kube/config/ExecPlugin.js';
import { loadEndpoint } from '../../src/kube/config/loadEndpoint.js';
import { podEndpoint } from '../../src/kube/config/podEndpoint.js';
import { KubeClient } from '../../src/kube/KubeClient.js';
import { eventually } from '../support/cluster.js';
import { interlock } from '../support/interlock.js';

const dir = mkdtempSync(join(tmpdir(), 'interlock-kubeconfig-'));
afterAll(() => rmSync(dir, { recursive: true }));

function save(name: string, content: string) {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

const kubeconfig = (user, cluster = {}) =>
  stringify({
    'current-context': 'ours',
    contexts: [
      { name: 'other', context: { cluster: 'other', user: 'other' } },
      { name: 'ours', context: { cluster: 'c', user: 'u', namespace: 'team' } },
    ],
    clusters: [
      { name: 'other', cluster: { server: 'https://127.0.0.1:1' } },
      { name: 'c', cluster: { server: 'https://127.0.0.1:2/prefix', ...cluster } },
    ],
    users: [
      { name: 'other', user: { token: 'wrong' } },
      { name: 'u', user },
    ],
  });

const load = (content: string) => loadEndpoint({ kubeconfig: save('config', content) }, {});
const headersOf = async (content: string) => (await load(content).credentials()).headers;

test("the namespace is the context's, also through a merge key, and a name that looks like a number stays text", () => {
  const withNamespace = (line: string) => load(kubeconfig({ token: 't' }).replace('namespace: team', line)).namespace;
  const lines = ['namespace: team', '<<: { namespace: merged }', 'namespace: 0123', 'namespace: ""'];
  expect(lines.map(withNamespace)).toEqual(['team', 'merged', '0123', 'default']);
});

test.each([
  ['an exec plugin with no apiVersion', { exec: { command: 'echo', args: ['{"status":{"token":"t"}}'] } }],
  ['token-file', { 'token-file': save('token-file', 't') }],
  ['the gcp auth provider', { 'auth-provider': { name: 'gcp', config: { 'access-token': 't' } } }],
  ['the azure auth provider', { 'auth-provider': { name: 'azure', config: { 'access-token': 't' } } }],
])('%s works, though not for kubectl', async (_, user) => {
  expect(await headersOf(kubeconfig(user))).toEqual({ authorization: 'Bearer t' });
});

test('a KUBECONFIG that leads nowhere is named', () => {
  expect(() => loadEndpoint({}, { KUBECONFIG: '/no/such' })).toThrow('There is no file /no/such');
});

test('no token goes to a plain HTTP server', async () => {
  expect(await headersOf(kubeconfig({ token: 't' }, { server: 'http://127.0.0.1:2' }))).toEqual({});
});

test('a token that is rotated is followed, and a broken file is reported without its text', async () => {
  const { credentials } = load(kubeconfig({ token: 'first' }));
  save('config', kubeconfig({ token: 'second' }));
  expect((await credentials()).headers).toEqual({ authorization: 'Bearer second' });
  for (const broken of ['token: "hunter2\n  - [', 'token: *hunter2', 'token: !hunter2 x']) {
    save('config', broken);
    await expect(credentials()).rejects.toThrow(/^cannot read the kubeconfig \S+: its YAML is broken at line \d$/);
  }
});

test.each([
  ['another current-context', kubeconfig({ token: 'first' }).replace('context: ours', 'context: other')],
  ['another server', kubeconfig({ token: 'wrong' }, { server: 'https://127.0.0.1:1' })],
])("when the file changes to %s, that one's token is not sent to the first", async (_, changed) => {
  const { credentials } = load(kubeconfig({ token: 'first' }));
  save('config', changed);
  expect((await credentials()).headers).toEqual({ authorization: 'Bearer first' });
});

test.each([
  ['', 'is empty'],
  ['# only a comment\n', 'is empty'],
  ['hunter2', 'it is not laid out as one'],
  ['clusters: []', 'has no current-context'],
  [kubeconfig({ token: ['hunter2'] }), 'users[1].user.token is missing or of the wrong type'],
  [kubeconfig({ token: 'hunter2\nmore' }), 'the token has a line break'],
  [kubeconfig({ token: 'hunter2', as: 'reader\n' }), 'a name to impersonate has a control character'],
  [kubeconfig({ exec: { command: 'echo', args: ['hunter2'] } }), 'echo printed no ExecCredential'],
  [kubeconfig({ exec: { command: 'yes', args: ['hunter2'] } }), 'yes printed more than 1 MiB'],
])('fault %# is named, and no secret is', async (content, why) => {
  const { message } = await headersOf(content).catch((error) => error);
  expect([message.includes(why) || message, message.includes('hunter2')]).toEqual([true, false]);
});

describe('an exec plugin', () => {
  const cluster = { cluster: {}, ca: undefined };
  const script = (text: string) => ({ command: 'sh', args: ['-c', text], interactiveMode: 'Never' });

  test('that hangs is given up', async () => {
    const plugin = new ExecPlugin(process.env, { unattended: 100, atTerminal: 100 });
    await expect(plugin.credential(script('exec sleep 100'), cluster)).rejects.toThrow('no answer within 0.1 s');
  });

  test('that hangs holds no request past its signal, and ends with the client', async () => {
    const pidFile = save('pid', '');
    const client = await KubeClient.fromKubeconfig(
      save('hangs', kubeconfig({ exec: script(`echo $$ > ${pidFile}; exec sleep 100`) })),
    );
    await expect(client.request('GET', '/', undefined, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({
      reason: 'NotSent',
    });
    await eventually(() => expect(readFileSync(pidFile, 'utf8')).toMatch(/\n/));
    client.close();
    await eventually(() => expect(() => process.kill(Number(readFileSync(pidFile, 'utf8')), 0)).toThrow(), 15_000);
  });

  test('is not run again when the files are read again', async () => {
    const { credentials } = load(kubeconfig({ exec: script(`echo '{"status":{"token":"'$$'"}}'`) }));
    expect((await credentials()).headers).toEqual((await credentials()).headers);
  });
});

test("a controller takes its pod's account ahead of ~/.kube/config, and a command only for want of one", () => {
  mkdirSync(join(dir, '.kube'));
  const portWith = (options, more = {}) =>
    loadEndpoint(options, { HOME: dir, KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '9', ...more })
      .server.port;
  expect(portWith({})).toBe('9');
  const KUBECONFIG = save('.kube/config', kubeconfig({ token: 't' }));
  const podFirst = true;
  expect([
    portWith({}),
    portWith({ podFirst }),
    portWith({ podFirst }, { KUBECONFIG }),
    portWith({ podFirst, context: 'other' }),
  ]).toEqual(['2', '9', '2', '1']);
});

test('run takes --context, and an agent keeps it in its unit', async () => {
  const flags = [`--kubeconfig=${save('config', kubeconfig({}))}`, '--context=gone'];
  const [run, agent] = await Promise.all([
    interlock('run', '--controllers=machines', ...flags),
    interlock('agent', '--print-unit', ...flags),
  ]);
  expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('the context "gone" does not exist') });
  expect(agent.stdout).toMatch(/^ExecStart=.*--context=gone/m);
});

test("a pod's endpoint follows its token, and takes an IPv6 address", async () => {
  save('namespace', 'system');
  save('ca.crt', 'CA');
  const { server, namespace, credentials } = podEndpoint(
    { KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '6443' },
    dir,
  );
  expect([server.href, namespace]).toEqual(['https://[::1]:6443/', 'system']);
  for (const token of ['first', 'second']) {
    save('token', `${token}\n`);
    expect(await credentials()).toEqual({ tls: { ca: 'CA' }, headers: { authorization: `Bearer ${token}` } });
  }
});
