import { describe, expect, test } from '@jest/globals';
import { eventually } from '../support/cluster.js';
import { useRig } from './Rig.js';
import { FINALIZER, type Volume, isGreen, readyOf } from './Volume.js';

const rig = useRig();

const STEPS = {
  attach: {
    'the catalog query': (volume) => [rig.cns, volume.call('CnsQueryVolume')],
    'the path query': (volume) => [rig.cns, volume.call('CnsQueryVolumeInfo')],
    "the claim's finalizer": (volume) => [
      rig.api,
      (it) => volume.write(it) && it.path.includes('persistentvolumeclaims'),
    ],
    'the finalizer and path': (volume) => [rig.api, volume.finalizerWrite],
    'the unregister': (volume) => [rig.cns, volume.call('CnsUnregisterVolumeEx')],
    'the acknowledgement': (volume) => [rig.cns, volume.call('CnsAcknowledgeUnregister')],
    'the green status': (volume) => [rig.api, volume.statusWrite],
  },
  detach: {
    'the disk look-up': (volume) => [rig.cns, volume.call('QueryVirtualDiskUuid')],
    'the register': (volume) => [rig.cns, volume.call('CnsCreateVolume')],
    'the status': (volume) => [rig.api, volume.statusWrite],
    "the finalizer's removal": (volume) => [rig.api, volume.finalizerWrite],
  },
};

/** Takes one volume to each side of each step, and kills the controller with all of them there. */
async function killAtEveryStep(direction: 'attach' | 'detach') {
  // The audit's queries name these volumes too, and must not be taken for a step.
  await rig.restart('sweepInterval=1h');
  const points = Object.values(STEPS[direction]).flatMap((step) => ['before', 'after'].map((side) => ({ step, side })));
  const volumes: Volume[] = await Promise.all(
    points.map(() => (direction === 'attach' ? rig.withCsi() : rig.withVm())),
  );
  const holds = points.map(({ step, side }, index) => {
    const [interceptor, match] = step(volumes[index]);
    return interceptor.hold(side, match);
  });
  await Promise.all(volumes.map((volume) => (direction === 'attach' ? volume.attach('vm-1') : volume.detach())));
  await Promise.all(holds.map(({ hit }) => hit));
  await rig.kill();
  for (const { drop } of holds) drop();
  return volumes;
}

describe('SIGKILL before and after every step', () => {
  test('of an attach: the restart ends green, with one effective unregister', async () => {
    const volumes = await killAtEveryStep('attach');
    await rig.run();
    for (const volume of volumes) {
      expect(readyOf(await volume.restsWithVm()).reason).toBe('UnregisterSucceeded');
      expect(volume.calls('CnsUnregisterVolumeEx').filter(({ status }) => status)).toHaveLength(1);
    }
  });

  test('of an attach that is then cancelled: the disk ends in CNS, with no finalizer', async () => {
    const volumes = await killAtEveryStep('attach');
    for (const volume of volumes) await volume.detach();
    await rig.run();
    for (const volume of volumes) await volume.restsWithCsi();
  });

  test('of an attach whose CsiVolumeInfo is then deleted: no disk is stranded', async () => {
    const volumes = await killAtEveryStep('attach');
    const old = await Promise.all(volumes.map((volume) => volume.info()));
    for (const volume of volumes) await volume.deleteInfo();
    await rig.run();
    for (const [index, volume] of volumes.entries()) {
      if (!(await volume.disk()).inCatalog) {
        expect((await volume.restsWithVm()).metadata.deletionTimestamp).toBeDefined();
        await volume.detach();
      }
      await eventually(async () => expect((await volume.info()).metadata.uid).not.toBe(old[index].metadata.uid));
      await volume.restsWithCsi();
    }
  });

  test('of a detach: the restart ends with the disk in CNS, under its own ID', async () => {
    const volumes = await killAtEveryStep('detach');
    await rig.run();
    for (const volume of volumes) expect(readyOf(await volume.restsWithCsi()).reason).toBe('RegisterSucceeded');
  });

  test('of a detach that a new VM then overtakes: green only after another unregister', async () => {
    const volumes = await killAtEveryStep('detach');
    for (const volume of volumes) await volume.attach('vm-2');
    await rig.run();
    for (const volume of volumes) await volume.restsWithVm();
  });
});

describe('a call that lands late', () => {
  test('a register sent before a crash does not turn into a false green', async () => {
    const volume = await rig.withVm();
    const register = rig.cns.hold('before', volume.call('CnsCreateVolume'));
    await volume.detach();
    await register.hit;
    await volume.attach('vm-2');
    await rig.restart('settleTime=5s');
    await eventually(() => expect(rig.cluster.logs()).toMatch(new RegExp(`${volume.id}.*waiting for an earlier call`)));
    expect(isGreen(await volume.info())).toBe(false);
    register.release();
    await eventually(async () => expect((await volume.disk()).inCatalog).toBe(true));
    await volume.restsWithVm();
    expect(volume.calls('CnsUnregisterVolumeEx')).toHaveLength(2);
  });

  test('an unregister whose reply is lost keeps the finalizer on through a cancelled attach', async () => {
    await rig.restart('settleTime=4s');
    const volume = await rig.withCsi();
    await volume.planFault({ method: 'CnsUnregisterVolumeEx', loseReply: true, delayMs: 2000 });
    await volume.attach('vm-1');
    await volume.fails('CSIManaged', /got no reply/);
    await volume.detach();
    await eventually(async () => expect((await volume.disk()).inCatalog).toBe(false));
    expect((await volume.info()).metadata.finalizers).toContain(FINALIZER);
    await volume.restsWithCsi();
  });

  test('a restart makes no settled volume wait', async () => {
    const [resting, attached] = [await rig.withCsi(), await rig.withVm()];
    await rig.kill();
    await resting.attach('vm-1');
    await rig.run('settleTime=1h');
    await resting.restsWithVm();
    await attached.detach();
    await attached.restsWithCsi();
  });
});

test('SIGTERM lets a running hand-over finish, logs out and exits 0', async () => {
  const controller = await rig.restart();
  const volume = await rig.withCsi();
  const unregister = rig.cns.hold('after', volume.call('CnsUnregisterVolumeEx'));
  await volume.attach('vm-1');
  await unregister.hit;
  const stopped = rig.cluster.dev.stopController('SIGTERM');
  await eventually(async () => expect((await fetch(`${rig.cluster.dev.info.health}/readyz`)).status).toBe(503));
  unregister.release();
  await stopped;
  expect([controller.exitCode, isGreen(await volume.info())]).toEqual([0, true]);
  expect(rig.cns.exchanges.at(-1).body).toContain('<Logout ');
  await rig.run();
});

test('a restart over settled volumes writes nothing and changes nothing in CNS', async () => {
  await Promise.all([rig.withCsi(), rig.withVm()]);
  await rig.quiesce();
  const [writes, calls] = [rig.api.exchanges.length, rig.cns.exchanges.length];
  await rig.restart();
  await rig.quiesce();
  expect(rig.api.exchanges.slice(writes).filter(({ method }) => method !== 'GET')).toEqual([]);
  const forOneVolume = ({ body }) => body.split('<id>').length === 2;
  expect(rig.cns.exchanges.slice(calls).filter(forOneVolume)).toEqual([]);
});

test('with the API server away the controller waits, and then resumes', async () => {
  const volume = await rig.withCsi();
  const unregister = rig.cns.hold('after', volume.call('CnsUnregisterVolumeEx'));
  await volume.attach('vm-1');
  await unregister.hit;
  await rig.cluster.dev.cluster.stopApiServer();
  unregister.release();
  await eventually(() => expect(rig.cluster.logs()).toMatch(new RegExp(`${volume.id}.*ApiUnavailable`)));
  await rig.cluster.dev.cluster.startApiServer();
  await volume.restsWithVm();
  await volume.detach();
  await volume.restsWithCsi();
});
