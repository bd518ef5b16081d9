import { expect, test } from '@jest/globals';
import { eventually } from '../support/cluster.js';
import { useRig } from './Rig.js';
import { SMALL, Transfer } from './Transfer.js';

const rig = useRig(['volume-ownership', 'namespace-transfer']);
const kubectl = (...args: string[]) => rig.cluster.kubectl(...args);

test('the example of the manual moves a claim', async () => {
  for (const name of ['claim', 'request', 'approval'])
    expect(await kubectl('apply', '-f', `examples/namespace-transfer/${name}.yaml`)).toMatchObject({ status: 0 });
  expect(
    await kubectl('-n', 'beta', 'wait', 'str/take-reports', '--for=condition=Complete', '--timeout=60s'),
  ).toMatchObject({ status: 0 });
  expect((await kubectl('get', 'pvc', '-A')).stdout).toMatch(/^NAMESPACE.*\nbeta +reports +Bound .*\n$/);
});

test('a VM-managed claim waits before the commit point, and afterwards the CsiVolumeInfo names the new claim', async () => {
  const t = await Transfer.between(rig, 'PersistentVolumeClaim');
  await t.create('source', { ...SMALL, storageClassName: undefined });
  const infos = rig.cluster.kind('CsiVolumeInfo');
  const info = async () =>
    (await rig.client.list(infos)).items.find(({ spec }) => spec.pvcNamespace.endsWith(t.to.slice(4)));
  await eventually(async () => expect((await info()).status.phase).toBe('Succeeded'));
  await rig.client.patch(infos, (await info()).metadata, { spec: { vms: [{ vmName: 'vm-1' }] } });
  await eventually(async () => expect((await info()).status.ownership).toBe('VMManaged'));
  await t.begin();
  await t.waits('SourceInUse', 'Pending');
  expect((await t.get('approval')).status.conditions[0].message).toContain('VM-managed');
  await rig.client.patch(infos, (await info()).metadata, { spec: { vms: [] } });
  await eventually(async () => expect((await t.get('request')).status.phase).toBe('Complete'));
  await eventually(async () =>
    expect(await info()).toMatchObject({
      spec: { pvcNamespace: t.to, pvcName: 'data' },
      status: { ownership: 'CSIManaged' },
    }),
  );
});

test('each tenant role allows its own half, and no status, edit or claim', async () => {
  const roles = { requester: 'storagetransferrequests', approver: 'storagetransferapprovals' };
  for (const [role, own] of Object.entries(roles)) {
    await kubectl('create', 'rolebinding', role, `--clusterrole=interlock-transfer-${role}`, `--user=${role}`);
    const rules = async () =>
      (await kubectl('auth', 'can-i', '--list', `--as=${role}`)).stdout
        .split('\n')
        .filter((line) => /^[a-z]/.test(line) && !line.startsWith('self'));
    await eventually(async () =>
      expect((await rules()).map((line) => line.replace(/ +/g, ' '))).toEqual([
        `${own}.interlock.dev [] [] [get list watch create delete]`,
      ]),
    );
  }
});

test('a crash after any one write ends with the data moved and the saved policy', async () => {
  const isWriteOf =
    (t: Transfer) =>
    ({ method, path, body }) =>
      method !== 'GET' && !/dryRun|events/.test(path) && (path + body).includes(t.to.slice(4));
  const transfers: Transfer[] = [];
  const crashPoints = [];
  for (const make of [() => rig.claim(), () => rig.snapshot()]) {
    const trial = await make();
    await trial.begin();
    await trial.completes();
    const writes = rig.api.exchanges.filter((exchange) => isWriteOf(trial)(exchange) && exchange.status < 300).length;
    expect(writes).toBeGreaterThan(15);
    // How often it reports a wait depends on timing, so the last write of the trial may have no counterpart.
    const started = Array.from({ length: writes }, async (_, index) => {
      const t = await make();
      let seen = 0;
      const isLast = ({ path, body }) => path.includes('transferrequests') && body.includes('"finalizers":null');
      const { hit } = rig.api.hold(
        'after',
        (exchange) => isWriteOf(t)(exchange) && ((seen += 1) > index || isLast(exchange)),
      );
      transfers.push(t);
      crashPoints.push(hit);
      await t.begin();
    });
    await Promise.all(started);
    await Promise.all(crashPoints);
  }
  const reached = await Promise.all(
    transfers.map(async (t) => [await t.get('source'), await t.get('target')].map(Boolean).join()),
  );
  expect(new Set(reached)).toEqual(new Set(['true,false', 'false,false', 'true,true', 'false,true']));
  await rig.kill();
  rig.api.reset();
  await rig.run();
  for (const t of transfers) await t.completes();
}, 240_000);
