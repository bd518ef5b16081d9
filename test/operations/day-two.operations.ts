import { beforeAll, describe, expect, test } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { EVENTS, eventually } from '../support/cluster.js';
import { interlock } from '../support/interlock.js';
import { useRig } from '../volume-ownership/Rig.js';
import { CLAIM_FINALIZER, FINALIZER, NAMESPACE } from '../volume-ownership/Volume.js';

const rig = useRig();
const metrics = async () => (await fetch(rig.cluster.dev.info.metrics)).text();
const ROLES = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', plural: 'roles', namespaced: true };

describe('doctor', () => {
  const config = () => join(rig.cluster.dir, 'interlock.yaml');
  beforeAll(async () => {
    writeFileSync(config(), 'controllers: [volume-ownership]');
    // A pod would mount it.
    await rig.cluster.kubectl('-n', 'interlock-system', 'create', 'secret', 'generic', 'vsphere-config-secret');
  });
  const doctor = (...flags: string[]) =>
    interlock(
      'doctor',
      `--config=${config()}`,
      `--kubeconfig=${rig.cluster.dev.info.kubeconfig}`,
      `--set=volume-ownership.vsphereConfig=${rig.config}`,
      ...flags,
    );

  test('passes a sound installation, and then names what an uninstall would strand', async () => {
    expect(await doctor('--uninstall')).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/permissions.*webhook answers.*API 9.2.*strand nothing/s),
    });
    const volume = await rig.withVm();
    const { status, stdout } = await doctor('--uninstall');
    expect(stdout).toMatch(new RegExp(`unfinished .*${FINALIZER}.*${volume.id}`));
    expect(stdout).toMatch(new RegExp(`unfinished .*${CLAIM_FINALIZER}.*${volume.claimName.name}`));
    expect([status, (await doctor()).status]).toEqual([1, 0]);
  });

  test('reports a missing permission, an unreachable webhook and vCenter, and a second controller', async () => {
    const volume = await rig.withCsi();
    await rig.kill();
    const role = await rig.client.get(ROLES, { namespace: NAMESPACE, name: 'interlock' });
    await rig.client.patch(ROLES, role.metadata, {
      rules: role.rules.filter(({ resources }) => resources[0] !== 'csivolumeinfos/status'),
    });
    await rig.client.patch(
      rig.cluster.kind('CsiVolumeInfo'),
      volume.name,
      { status: { phase: 'Pending' } },
      { subresource: 'status', fieldManager: 'vsphere-syncer' },
    );
    await rig.simulator('PATCH', '/server', { outage: 503 });
    const { status, stdout } = await doctor('--set=volume-ownership.targetVolumeType=FCD');
    await rig.simulator('PATCH', '/server', { outage: null });
    await rig.client.patch(ROLES, role.metadata, { rules: role.rules });
    for (const line of [
      /error .*may not patch csivolumeinfos.status/,
      /error .*webhook is unreachable/,
      /error .*vCenter 127.0.0.1.*503/,
      /error .*"vsphere-syncer"/,
      /warning .*full sync/,
    ]) {
      expect(stdout).toMatch(line);
    }
    expect([status, stdout.includes(rig.password)]).toEqual([1, false]);
  });
});

test('a failure is an Event whose repeats are folded, and is in the metrics that the alerts use; the retry annotation restarts its backoff', async () => {
  const volume = await rig.withCsi();
  await volume.changeDisk({ blocker: 'snapshots' });
  await volume.attach('vm-1');
  await eventually(async () => {
    const { items } = await rig.client.list(EVENTS, {
      namespace: NAMESPACE,
      fieldSelector: `regarding.name=${volume.name.name}`,
    });
    expect(items).toMatchObject([
      { type: 'Warning', reason: 'Refused', note: 'CnsFault: snapshots', series: { count: 3 } },
    ]);
  });
  const delays = () =>
    [...rig.cluster.logs().matchAll(new RegExp(`${volume.id}.*"retryInMs":(\\d+)`, 'g'))].map(([, ms]) => Number(ms));
  await volume.patch({ metadata: { annotations: { 'interlock.dev/retry': 'now' } } });
  await eventually(() => expect(delays().slice(0, 4)).toEqual([1000, 2000, 4000, 1000]));

  const text = await metrics();
  for (const sample of [
    'interlock_stuck_seconds{table="volume-ownership",row="hand-over",state="failing"}',
    'interlock_objects{table="volume-ownership",row="hand-over"} 1',
    'interlock_effect_duration_seconds_count{effect="cns.unregister",result="Refused"}',
    'interlock_watch_staleness_seconds{kind="CsiVolumeInfo"}',
    'controller_runtime_reconcile_errors_total{controller="volume-ownership"}',
    'workqueue_depth{controller="volume-ownership",name="volume-ownership"}',
    'rest_client_requests_total{method="PATCH",code="200"}',
  ]) {
    expect(text).toContain(sample);
  }
  const { rules } = parse(readFileSync(join(PACKAGE_ROOT, 'deploy/alerts.yaml'), 'utf8')).groups[0];
  for (const [name] of rules.flatMap(({ expr }) => [...expr.matchAll(/interlock_\w+/g)]))
    expect(text).toContain(`# TYPE ${name} gauge`);
  await volume.changeDisk({ blocker: null });
  await volume.restsWithVm();
  await eventually(async () => expect(await metrics()).not.toContain('state="failing"'));
});

test('a paused object is left alone by its table and by the sweeps', async () => {
  const volume = await rig.withVm();
  await volume.patch({ metadata: { annotations: { 'interlock.dev/paused': 'true' } } });
  await eventually(async () => expect(await metrics()).toContain('state="paused"'));
  const writes = volume.writes().length;
  await volume.changeDisk({ inCatalog: true });
  await volume.attach('vm-2');
  await rig.quiesce();
  expect(volume.writes()).toHaveLength(writes);
  await volume.patch({ metadata: { annotations: { 'interlock.dev/paused': null } } });
  await volume.restsWithVm();
});

test('a dry run logs what would be done, and changes nothing', async () => {
  const [resting, attached] = [await rig.withCsi(), await rig.withVm()];
  await rig.kill();
  const fresh = await rig.provision();
  await resting.attach('vm-1');
  await attached.detach();
  const [requests, calls] = [rig.api.exchanges.length, rig.cns.exchanges.length];
  await rig.run('--dry-run', '--leader-elect');
  for (const line of [
    `${resting.id}.*call cns.unregister`,
    `${attached.id}.*call cns.register`,
    `${fresh.pvName}.*create a CsiVolumeInfo`,
  ]) {
    await eventually(() => expect(rig.cluster.logs()).toMatch(new RegExp(`${line}.*dry run`)));
  }
  await rig.quiesce();
  expect(rig.api.exchanges.slice(requests).filter(({ method }) => method !== 'GET')).toEqual([]);
  expect(
    rig.cns.exchanges.slice(calls).filter(({ body }) => /<Cns(Create|Unregister|Delete|Acknowledge)/.test(body)),
  ).toEqual([]);
});

test('with no usable vSphere config at start, the guards work and the status says why a detach waits', async () => {
  const volume = await rig.withVm();
  const file = `${rig.config}.later`;
  await rig.restart(`vsphereConfig=${file}`);
  await expect(volume.deleteClaim()).rejects.toThrow('VM-managed');
  await volume.detach();
  await volume.fails('VMManaged', /cannot read the vSphere config/);
  writeFileSync(file, readFileSync(rig.config));
  await volume.restsWithCsi();
});

test('the vSphere config is read again when it changes, and a faulty one leaves the last in force', async () => {
  const good = readFileSync(rig.config, 'utf8');
  const volume = await rig.withCsi();
  writeFileSync(rig.config, good.replace(rig.password, 'wrong'));
  await eventually(() => expect(rig.cluster.logs()).toContain('reloaded the vSphere config'));
  await volume.attach('vm-1');
  await volume.fails('CSIManaged', /InvalidLogin/);
  writeFileSync(rig.config, `\uFEFF${good.replaceAll('\n', '\r\n')}`);
  await volume.restsWithVm();
  writeFileSync(rig.config, good.replace(`${rig.password}"`, rig.password));
  await eventually(() => expect(rig.cluster.logs()).toMatch(/a quote is not closed.*keeping the last good/));
  await volume.detach();
  await volume.restsWithCsi();
  writeFileSync(rig.config, good);
  expect(rig.cluster.logs()).not.toContain(rig.password);
});
