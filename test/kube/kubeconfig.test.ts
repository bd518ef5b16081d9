import { afterAll, expect, test } from '@jest/globals';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { loadEndpoint } from '../../src/kube/kubeconfig.js';
import { podEndpoint, readPlainKubeconfig } from '../../src/kube/plainEndpoint.js';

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

async function seenIn(file: string) {
  const { server, namespace, credentials } = await loadEndpoint(file);
  const { tls, headers } = await credentials();
  const present = Object.entries({ ...tls, ...headers }).filter(([, value]) => value !== undefined);
  return { server: server.href, namespace, ...Object.fromEntries(present.map(([k, v]) => [k.toLowerCase(), `${v}`])) };
}

save('ca.crt', 'CA');
save('client.crt', 'CERT');
save('client.key', 'KEY');

test.each([
  ['a token', { token: 't' }, { 'certificate-authority-data': btoa('CA') }, { authorization: 'Bearer t' }],
  [
    'certificates beside it',
    { 'client-certificate': 'client.crt', 'client-key': join(dir, 'client.key') },
    { 'certificate-authority': 'ca.crt' },
    { cert: 'CERT', key: 'KEY' },
  ],
  [
    'certificates inside it',
    { 'client-certificate-data': btoa('CERT'), 'client-key-data': btoa('KEY') },
    { 'certificate-authority-data': btoa('CA') },
    { cert: 'CERT', key: 'KEY' },
  ],
])('a kubeconfig with %s reads the same with and without client-node', async (_, user, cluster, expected) => {
  const plain = save('plain', `\uFEFF${kubeconfig(user, cluster).replaceAll('\n', '\r\n')}`);
  const unusual = save('unusual', kubeconfig(user, { ...cluster, 'disable-compression': true }));
  expect([plain, unusual].map((file) => readPlainKubeconfig(file) !== undefined)).toEqual([true, false]);
  for (const file of [plain, unusual])
    expect(await seenIn(file)).toEqual({
      server: 'https://127.0.0.1:2/prefix',
      namespace: 'team',
      ca: 'CA',
      ...expected,
    });
});

test('impersonation, an exec plugin and a proxy are not overlooked', async () => {
  expect(await seenIn(save('as', kubeconfig({ token: 't', as: 'reader' })))).toMatchObject({
    'impersonate-user': 'reader',
  });
  const exec = { command: 'echo', args: [JSON.stringify({ status: { token: 'fresh' } })] };
  expect(await seenIn(save('exec', kubeconfig({ exec })))).toMatchObject({ authorization: 'Bearer fresh' });
  const proxied = save('proxy', kubeconfig({ token: 't' }, { 'proxy-url': 'http://127.0.0.1:3' }));
  await expect(loadEndpoint(proxied)).rejects.toThrow('no proxy-url');
});

test('a token that is rotated is followed, and a broken file is reported without its text', async () => {
  const { credentials } = await loadEndpoint(save('rotating', kubeconfig({ token: 'first' })));
  save('rotating', kubeconfig({ token: 'second' }));
  expect((await credentials()).headers).toEqual({ authorization: 'Bearer second' });
  for (const broken of ['token: "hunter2\n  - [', 'token: *hunter2', 'token: !hunter2 x']) {
    save('rotating', broken);
    await expect(credentials()).rejects.toThrow(/^cannot read the kubeconfig: its YAML is broken at line \d$/);
  }
});

test.each(['', '# only a comment\n'])('the text %j is named as no kubeconfig', async (content) => {
  await expect(loadEndpoint(save('empty', content))).rejects.toThrow('it is empty, or not laid out as one');
});

test('what a context takes from a merge key counts', async () => {
  const merged = kubeconfig({ token: 't' }).replace('namespace: team', '<<: { namespace: merged }');
  expect(await seenIn(save('merged', merged))).toMatchObject({ namespace: 'merged' });
});

test("a pod's endpoint follows its token, and takes an IPv6 address", async () => {
  save('namespace', 'system');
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
