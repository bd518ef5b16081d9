import { describe, expect, test } from '@jest/globals';
import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { KeyObject, webcrypto } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { readConfigFile } from '../../src/vsphere/configFile.js';
import { SUPERVISOR_KEY, useSite } from './Site.js';

const site = useSite();
const context = { signal: new AbortController().signal };

test("a Supervisor's key is read only in place of a missing csi-vsphere.conf", () => {
  const read = (name) => readConfigFile(site.path(name), {});
  expect(read('csi-vsphere.conf').error).toMatch(/csi-vsphere.conf.*no vsphere-cloud-provider.conf is beside it/);
  site.write({ 'cluster-id': 'supervisor' }, SUPERVISOR_KEY);
  expect(read('csi-vsphere.conf').config.clusterID).toBe('supervisor');
  expect(read('mine.conf').error).toMatch(/ENOENT.*mine.conf'$/);
  site.write({ 'cluster-id': 'vanilla' });
  expect(['csi-vsphere.conf', SUPERVISOR_KEY].map((name) => read(name).config.clusterID)).toEqual([
    'vanilla',
    'supervisor',
  ]);
});

test.each([
  [undefined, 'vSphereSupervisorID-s1'],
  ['s1', 'vSphereSupervisorID-s1'],
  ['vSphereSupervisorID-s1', 'vSphereSupervisorID-s1'],
  ['domain-c8', 'domain-c8'],
])('on a Supervisor, a volume whose saved cluster is %s comes back under %s', async (clusterID, expected) => {
  site.write({ 'cluster-id': 'domain-c8', 'supervisor-id': 's1' }, SUPERVISOR_KEY);
  const { cns } = site.start();
  const volumeID = await site.provision();
  const disk = await cns.locate({ volumeID }, context);
  await cns.unregister({ volumeID, ...disk }, context);
  await cns.register({ volumeID, ...disk, clusterID, ...site.names }, context);
  expect((await site.tell('GET', `/volumes/${volumeID}`)).registration.clusterID).toBe(expected);
});

describe('ca-file', () => {
  const ask = (cns) => cns.isListed({ volumeID: 'v' }, context);

  test('one that is missing, empty or stale is named as the cause, and a new one needs no restart', async () => {
    site.write({ 'insecure-flag': 'false', 'ca-file': site.path('vmca.pem') });
    const { cns } = site.start();
    await expect(ask(cns)).rejects.toThrow(/cannot read its ca-file .*ENOENT.*vmca.pem/);
    writeFileSync(site.path('vmca.pem'), '');
    await expect(ask(cns)).rejects.toThrow(/vmca.pem holds no PEM certificate/);
    writeFileSync(site.path('vmca.pem'), (await issueCertificate()).cert);
    await expect(ask(cns)).rejects.toThrow('not trusted');
    expect(await site.tell('GET', '/calls')).toEqual([]);
    writeFileSync(site.path('vmca.pem'), site.cert);
    expect(await ask(cns)).toBe(false);
  });

  test('it may list several files, and may hold an intermediate authority without its root', async () => {
    const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
    const [root, vmca, server] = await Promise.all(
      [1, 2, 3].map(() => webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify'])),
    );
    const issue = async (subject, { publicKey }, issuer, { privateKey: signingKey }, extension) => {
      const fields = { subject, issuer, publicKey, signingKey, signingAlgorithm: algorithm, extensions: [extension] };
      return (await x509.X509CertificateGenerator.create(fields)).toString('pem');
    };
    const address = new x509.SubjectAlternativeNameExtension([{ type: 'ip', value: '127.0.0.1' }]);
    const { port } = await site.addSimulator({
      cert: await issue('CN=vcenter', server, 'CN=vmca', vmca, address),
      key: KeyObject.from(server.privateKey).export({ type: 'pkcs8', format: 'pem' }),
    });
    const files = [site.path('other.pem'), site.path('vmca.pem')];
    writeFileSync(files[0], site.cert);
    writeFileSync(files[1], await issue('CN=vmca', vmca, 'CN=root', root, new x509.BasicConstraintsExtension(true)));
    site.write({ 'insecure-flag': 'false', 'ca-file': files.join(':') }, undefined, { '127.0.0.1': port });
    expect(await ask(site.start().cns)).toBe(false);
  });

  test("on a Supervisor, and only there, the host's file takes its place if that is mounted", () => {
    const caFile = () =>
      readConfigFile(site.path('csi-vsphere.conf'), {}, site.path('vmca.pem')).config.vCenters[0].caFile;
    site.write({ 'ca-file': '/own.pem' }, SUPERVISOR_KEY);
    expect(caFile()).toBe('/own.pem');
    writeFileSync(site.path('vmca.pem'), site.cert);
    expect(caFile()).toBe(site.path('vmca.pem'));
    site.write({ 'ca-file': '/own.pem' });
    expect(caFile()).toBe('/own.pem');
    site.write({ 'supervisor-id': 's1' });
    expect(caFile()).toBe(site.path('vmca.pem'));
  });
});

describe('CnsNotRegisteredFault', () => {
  const explained = { fault: 'Refused', message: expect.stringMatching(/^CnsNotRegisteredFault: the disk exists/) };
  const creates = async () => (await site.tell('GET', '/calls')).filter(({ method }) => method === 'CnsCreateVolume');

  test('it does not count as an unregister, and the disk is not listed again', async () => {
    site.write({});
    const { cns } = site.start();
    const volumeID = await site.provision();
    const disk = await cns.locate({ volumeID }, context);
    await site.tell('PATCH', `/volumes/${volumeID}`, { inCatalog: false });
    await expect(cns.unregister({ volumeID, ...disk }, context)).rejects.toMatchObject(explained);
    expect(await creates()).toHaveLength(1);
  });

  test('it counts as a detach only if the VM lacks the disk', async () => {
    site.write({});
    const { disks } = site.start();
    const volumeID = await site.provision();
    await site.tell('PATCH', `/volumes/${volumeID}`, { inCatalog: false, vm: 'one' });
    await expect(disks.detach({ volumeID, vm: 'one' }, context)).rejects.toMatchObject(explained);
    await disks.detach({ volumeID, vm: 'two' }, context);
    expect(await creates()).toHaveLength(1);
  });
});
