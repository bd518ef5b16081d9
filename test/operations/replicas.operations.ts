import { afterEach, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { LEASES } from '../../src/kube/Lease.js';
import { SECRETS, WEBHOOK_CONFIGURATIONS } from '../../src/runtime/webhook/certificates.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { eventually } from '../support/cluster.js';
import { Replica, SHORT_LEASE } from '../support/Replica.js';
import { useRig } from '../volume-ownership/Rig.js';
import type { Volume } from '../volume-ownership/Volume.js';

const replicas: Replica[] = [];
const at = (name: string) => ({ namespace: 'interlock-system', name });

afterEach(async () => {
  await Promise.all(replicas.splice(0).map((replica) => replica.stop()));
  await rig.client.delete(LEASES, at('interlock')).catch(() => undefined);
});
// After the hook above, as its own starts the lone controller again on the leader's port.
const rig = useRig();

/** A leader, which the API server calls for admission, and a follower. */
async function startPair(...words: string[]) {
  await rig.kill();
  const argv = [...rig.cluster.dev.info.run, ...rig.flags(...SHORT_LEASE, ...words)];
  replicas.push(await Replica.create(argv, rig.cluster.flag('--webhook-bind-address=')));
  await eventually(async () => expect(await replicas[0].leads()).toBe(true));
  replicas.push(await Replica.create(argv));
  return Promise.all(replicas.map((replica) => replica.ready()));
}

/** Asks one replica, on a new connection, whether the claim may be deleted. */
async function review(replica: Replica, volume: Volume, ca: string) {
  const asked = {
    uid: 'u',
    operation: 'DELETE',
    resource: { resource: 'persistentvolumeclaims' },
    oldObject: await volume.claim(),
  };
  const body = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request: asked });
  const [response] = await once(
    request(`https://127.0.0.1:${replica.ports.webhook}/validate`, { method: 'POST', ca, agent: false }).end(body),
    'response',
  );
  const serial = response.socket.getPeerCertificate().serialNumber;
  return { serial, allowed: (await json(response)).response.allowed };
}

describe('two replicas', () => {
  test('one acts, both serve admission, and a clean stop hands over without waiting for the Lease to run out', async () => {
    const [leader, follower] = await startPair('--leader-elect-lease-duration=1h');
    const volume = await rig.withVm();
    const ca = await rig.cluster.caBundle();
    for (const replica of [leader, follower])
      await eventually(async () => expect((await review(replica, volume, ca)).allowed).toBe(false));
    expect([await follower.leads(), follower.logs.includes('row done')]).toEqual([false, false]);
    const register = rig.cns.hold('after', volume.call('CnsCreateVolume'));
    await volume.detach();
    await register.hit;
    expect((await leader.stop('SIGTERM')).status).toBe(0);
    await volume.restsWithCsi();
    expect((await rig.client.get(LEASES, at('interlock'))).spec.leaseTransitions).toBe(1);
  });

  test('after a SIGKILL the other takes over, from a fresh list and not from its lagging cache', async () => {
    const [leader, follower] = await startPair('sweepInterval=1h');
    const volume = await rig.withCsi();
    const locate = rig.cns.hold('before', volume.call('CnsQueryVolumeInfo'));
    await volume.attach('vm-1');
    await locate.hit;
    rig.api.stallWatches('csivolumeinfos');
    locate.release();
    await volume.restsWithVm();
    await leader.stop();
    await eventually(async () =>
      expect(await follower.metrics()).toMatch(/interlock_objects\{table="volume-ownership",row="with-vm"\} [1-9]/),
    );
    expect([volume.calls('CnsQueryVolumeInfo').length, follower.logs.includes(volume.id)]).toEqual([1, false]);
  });

  test('a leader that is paused past its Lease makes no further write or call, and exits', async () => {
    const [leader, follower] = await startPair('sweepInterval=1h');
    const volume = await rig.withCsi();
    const write = rig.api.hold('after', volume.finalizerWrite);
    await volume.attach('vm-1');
    await write.hit;
    leader.signal('SIGSTOP');
    write.release();
    await volume.detach();
    await eventually(async () => expect(await follower.leads()).toBe(true));
    await volume.restsWithCsi();
    const writes = volume.writes().length;
    leader.signal('SIGCONT');
    expect(await leader.process.ended).toMatchObject({ status: 1, stderr: expect.stringContaining('lost the Lease') });
    expect([volume.calls('CnsUnregisterVolumeEx').length, volume.writes().length]).toEqual([0, writes]);
  });
});

test('a leader whose renewals hang gives up, and aborts the call that it is making', async () => {
  const volume = await rig.withCsi();
  await rig.kill();
  const leader = await Replica.create([...rig.cluster.dev.info.run, ...rig.flags(...SHORT_LEASE)]);
  replicas.push(leader);
  const locate = rig.cns.hold('before', volume.call('CnsQueryVolumeInfo'));
  await volume.attach('vm-1');
  await locate.hit;
  for (let renewals = 0; renewals < 10; renewals += 1) rig.api.hold('before', ({ path }) => path.includes('/leases/'));
  expect(await leader.process.ended).toMatchObject({ status: 1, stderr: expect.stringContaining('lost the Lease') });
  expect(volume.writes().filter(volume.finalizerWrite)).toEqual([]);
});

describe('the webhook certificate', () => {
  test('is shared, and is renewed twice with no refused request', async () => {
    const volume = await rig.withVm();
    await rig.kill();
    await rig.client.patch(SECRETS, at('interlock-webhook-tls'), { data: null });
    const pair = await startPair('--webhook-cert-lifetime=21s');
    const serials = pair.map(() => new Set<string>());
    for (let rounds = 0; rounds < 10_000 && serials.some(({ size }) => size < 3); rounds += 1) {
      await expect(volume.deleteClaim()).rejects.toMatchObject({ code: 403 });
      for (const [index, replica] of pair.entries())
        serials[index].add((await review(replica, volume, await rig.cluster.caBundle())).serial);
    }
    expect([serials[0].size, serials[1]]).toEqual([3, serials[0]]);
    const { data } = await rig.client.get(SECRETS, at('interlock-webhook-tls'));
    expect(pair.map(({ logs }) => logs).join()).not.toContain(atob(data['tls.key']).split('\n')[2]);
  });

  test('gets its place in the CA bundle back if that is lost', async () => {
    const { webhooks } = await rig.client.get(WEBHOOK_CONFIGURATIONS, { name: 'interlock' });
    const bare = webhooks.map((webhook) => ({ ...webhook, clientConfig: { url: webhook.clientConfig.url } }));
    await rig.client.patch(WEBHOOK_CONFIGURATIONS, { name: 'interlock' }, { webhooks: bare });
    await eventually(async () => expect(await rig.cluster.caBundle()).toContain('BEGIN CERTIFICATE'));
  });

  test('can come from files, which are read again when they change', async () => {
    const volume = await rig.withVm();
    const dir = join(rig.cluster.dir, 'certificates');
    mkdirSync(dir);
    const issue = async () => {
      const { cert, key } = await issueCertificate();
      writeFileSync(join(dir, 'tls.crt'), cert);
      writeFileSync(join(dir, 'tls.key'), key);
      return cert;
    };
    const first = await issue();
    const [replica] = await startPair(`--webhook-cert-dir=${dir}`);
    expect((await review(replica, volume, first)).allowed).toBe(false);
    const second = await issue();
    await eventually(() => review(replica, volume, second));
  });
});
