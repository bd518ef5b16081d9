import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import start from '../../src/controllers/machine-agent/index.js';
import { stateFolderOf } from '../../src/controllers/machine-agent/layout.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { createLogger } from '../../src/runtime/observability/log.js';
import { scratchFolder } from '../support/cluster.js';
import { interlock } from '../support/interlock.js';

const TOKEN = 'abcdef.0123456789abcdef';
const APPLIED = 'kube1-applied-config.json';
const { cert } = await issueCertificate();
const configuration = {
  MachineName: 'a',
  NodeName: 'host',
  Cluster: { CaCertBase64: Buffer.from(cert).toString('base64'), ClusterDNS: '10.96.0.10', Version: '1.34.0' },
  Kubelet: { ApiServer: '127.0.0.1:1', BootstrapToken: TOKEN, Labels: null, RegisterWithTaints: null },
};
const text = JSON.stringify(configuration, null, 2);

let scratch, agent;
beforeEach(() => {
  scratch = scratchFolder();
  mkdirSync(stateFolderOf(scratch.path), { recursive: true });
  const settings = { simulatedRoot: scratch.path, simulatedCommands: 'unused', kubernetesSource: 'file:///unused' };
  agent = start({ settings, log: createLogger('silent') });
});
afterEach(() => scratch.remove());
const write = (name: string, content) => writeFileSync(join(stateFolderOf(scratch.path), name), content);

test.each([
  ['plain', text],
  ['with a byte-order mark and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}\r\n`],
  ['in UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['with the token under Auth', text.replace(`"BootstrapToken": "${TOKEN}"`, '"Auth": { $& }')],
])('an applied configuration reads the same %s', async (_, content) => {
  write(APPLIED, content);
  write(`${APPLIED}.sha256`, `${createHash('sha256').update(content).digest('hex')}  ${APPLIED}\n`);
  expect(await agent.identify()).toEqual({
    identity: { machineName: 'a', nodeName: 'host' },
    cluster: { server: 'https://127.0.0.1:1', ca: cert, token: TOKEN },
  });
});

test.each([
  [{}, 'write one to set this host up'],
  [{ [APPLIED]: text.replace(`"${TOKEN}"`, TOKEN) }, 'is not JSON'],
  [{ [APPLIED]: text.replace(TOKEN, `${TOKEN}!`) }, 'Kubelet.BootstrapToken: expected a bootstrap token'],
  [{ [APPLIED]: text.replace('"a"', '"a,b=c"') }, 'MachineName: expected'],
  [{ [APPLIED]: text.replace('127.0.0.1', 'http://$&') }, 'Kubelet.ApiServer: expected an https URL'],
  [{ [APPLIED]: text, [`${APPLIED}.sha256`]: '' }, 'does not match'],
  [{ [APPLIED]: text, 'kube2-applied-config.json': text }, 'both slots'],
  [{ [APPLIED]: text, 'journal.json': '{"formatVersion":2}' }, 'a later release wrote this'],
])('a faulty host is refused without showing its token (%#)', async (files, cause) => {
  for (const [name, content] of Object.entries(files)) write(name, content);
  const { message } = await agent.identify().catch((error) => error);
  expect(message).toContain(cause);
  expect(message).not.toContain(TOKEN.slice(0, 6));
});

test('a journal of format 1 opens whole, and names the active slot while both have a configuration', async () => {
  const request = { machineUID: 'm', repaveCounter: 3, nodeUID: 'n', name: 'web', version: 2 };
  const entry = { stage: 'Retiring', down: false, nodeUID: 'n', from: 'kube1', to: 'kube2', error: 'why', request };
  write('journal.json', JSON.stringify({ formatVersion: 1, entry }));
  write(APPLIED, text);
  write('kube2-applied-config.json', text.replace('"host"', '"newer"'));
  expect(await agent.effects.journal.read({}, { signal: new AbortController().signal })).toEqual(entry);
  expect((await agent.identify()).identity.nodeName).toBe('newer');
});

test('an agent is not run as a controller, nor on half a simulated host', async () => {
  const [asController, half] = await Promise.all([
    interlock('run', '--controllers=machine-agent'),
    interlock('agent', `--set=machine-agent.simulatedRoot=${scratch.path}`),
  ]);
  expect(asController).toMatchObject({ status: 2, stderr: expect.stringContaining('"interlock agent" runs it') });
  expect(half).toMatchObject({ status: 1, stderr: expect.stringContaining('or neither') });
});
