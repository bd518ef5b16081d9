import { afterEach, expect, test } from '@jest/globals';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/cluster.js';
import { Replica, SHORT_LEASE } from '../support/Replica.js';
import { useRig } from './Rig.js';

const replicas: Replica[] = [];
afterEach(() => Promise.all(replicas.splice(0).map((replica) => replica.stop())));
const rig = useRig();

test("after a password change, three replicas on a Supervisor's Secret cost one refused login for each leader", async () => {
  const volume = await rig.withCsi();
  await rig.kill();
  const secret = join(rig.cluster.dir, 'cloud');
  mkdirSync(secret);
  const write = (password: string, datacenters: string) =>
    writeFileSync(
      join(secret, 'vsphere-cloud-provider.conf'),
      readFileSync(rig.config, 'utf8')
        .replace(`"${rig.password}"`, () => JSON.stringify(password))
        .replace('"Datacenter"', `"${datacenters}"`),
    );
  write(rig.password, 'datacenter-1');
  const argv = [...rig.cluster.dev.info.run, ...rig.flags(...SHORT_LEASE, `vsphereConfig=${secret}/csi-vsphere.conf`)];
  const leader = await Replica.create(argv, rig.cluster.flag('--webhook-bind-address='));
  replicas.push(leader);
  await eventually(async () => expect(await leader.leads()).toBe(true));
  replicas.push(await Replica.create(argv), await Replica.create(argv));
  await Promise.all(replicas.map((replica) => replica.ready()));
  await volume.attach('vm-1');
  await volume.restsWithVm();

  const password = String.raw`x\"<(y\n`;
  const refusedLogins = async () => (await rig.simulator('GET', '/server')).refusedLogins;
  /** Waits until this many more calls have failed for want of a login. */
  const moreFailures = async (logs: () => string) => {
    const count = () => logs().split('InvalidLogin').length;
    const before = count();
    await eventually(() => expect(count()).toBeGreaterThan(before + 5));
  };
  await rig.simulator('PATCH', '/server', { password, expireSessions: 'fault' });
  await volume.detach();
  await volume.fails('VMManaged', /InvalidLogin/);
  write(rig.password, '');
  await eventually(() => expect(leader.logs).toContain('reloaded the vSphere config'));
  await moreFailures(() => leader.logs);
  expect(await refusedLogins()).toBe(1);

  await leader.stop('SIGTERM');
  await moreFailures(() => replicas[1].logs + replicas[2].logs);
  expect(await refusedLogins()).toBe(2);

  write(password, '');
  await volume.restsWithCsi();
  expect(await refusedLogins()).toBe(2);
  expect(replicas.map(({ logs }) => logs).join()).not.toContain('<(y');
});
