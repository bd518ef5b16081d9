import { afterAll, describe, expect, test } from '@jest/globals';
import { SimulatedBmc } from '../../src/controllers/machines/dev/SimulatedBmc.js';
import { eventually } from '../support/cluster.js';
import { freshName, useFleet } from './Fleet.js';

// The BMC here is our stand-in, and the tests play the agents.
const fleet = useFleet();
const it = test.concurrent;
const LABEL = 'unbounded-kube.io/machine';
const templateOf = (version: string) => ({ template: { kubernetes: { version } } });
const pinned = (name: string, version?: number) => ({
  spec: { configurationRef: { name, ...(version && { version }) } },
});
const withCondition = (type: string, reason: string) => ({
  status: { conditions: expect.arrayContaining([expect.objectContaining({ type, reason })]) },
});
const edit = (name: string, version: string) => fleet.patch('mc', name, { spec: templateOf(version) });

async function configuration(spec = {}, name = freshName()) {
  await fleet.create('mc', name, { spec: { ...templateOf('a'), ...spec } });
  await fleet.becomes('mc', name, { status: { latestVersion: 1, currentVersion: 1 } });
  return name;
}

describe('versions', () => {
  it('are rewritten until a Machine refers to one, and then frozen, kept and followed by the next', async () => {
    const registerWithTaints = ['old=style:NoSchedule', { key: 'new', effect: 'NoExecute' }];
    const name = await configuration({ template: { kubernetes: { registerWithTaints } } });
    await edit(name, 'b');
    await fleet.becomes('mcv', `${name}-v1`, {
      metadata: {
        ownerReferences: [{ name, controller: true }],
        labels: { [`${LABEL}-configuration`]: name, [`${LABEL}-configuration-version`]: '1' },
      },
      spec: { version: 1, template: { kubernetes: { version: 'b', registerWithTaints } } },
    });
    await fleet.create('Machine', name, pinned(name));
    await fleet.becomes('mcv', `${name}-v1`, { status: { deployed: true, deployedMachines: 1 } });
    for (const change of [
      { spec: templateOf('c') },
      { spec: { template: { kubernetes: { registerWithTaints: ['x:NoSchedule', registerWithTaints[1]] } } } },
      { status: { deployed: false } },
    ])
      await expect(fleet.patch('mcv', `${name}-v1`, change)).rejects.toThrow('a deployed version cannot be changed');
    await expect(fleet.delete('mcv', `${name}-v1`)).rejects.toThrow('is in use by 1 Machine');
    await edit(name, 'c');
    await fleet.becomes('mc', name, { status: { latestVersion: 2, currentVersion: 2 } });
    await fleet.becomes('Machine', name, pinned(name, 1));
  });

  it('never reuse a number, and leave one that was written by hand alone', async () => {
    const name = await configuration();
    await fleet.delete('mcv', `${name}-v1`);
    await fleet.becomes('mcv', `${name}-v2`, { spec: templateOf('a') });
    await fleet.create(
      'mcv',
      { name: `${name}-v7`, labels: { 'unbounded-kube.io/configuration': name } },
      { spec: { version: 7, ...templateOf('mine') } },
    );
    await fleet.becomes('mc', name, { status: { latestVersion: 7, currentVersion: 0 } });
    await edit(name, 'b');
    await fleet.becomes('mcv', `${name}-v8`, { spec: templateOf('b') });
    await fleet.becomes('mcv', `${name}-v7`, { spec: templateOf('mine') });
  });

  it('are pruned beyond the limit, but not while a Machine has one in its status', async () => {
    const name = await configuration({ revisionHistoryLimit: 1 });
    await fleet.create('Machine', name);
    await fleet.patch('Machine', name, { status: { configuration: { name, version: 1, versionName: `${name}-v1` } } });
    for (const version of [1, 2, 3]) {
      await fleet.patch('mcv', `${name}-v${version}`, { status: { deployed: true } });
      await edit(name, `after-${version}`);
      await fleet.becomes('mcv', `${name}-v${version + 1}`, {});
    }
    await fleet.becomes('mcv', `${name}-v2`);
    for (const version of [1, 3]) await fleet.becomes('mcv', `${name}-v${version}`, {});
    await fleet.delete('Machine', name);
    await fleet.becomes('mcv', `${name}-v1`);
  });

  it('are not rewritten if one is deployed just as the template is edited', async () => {
    const name = await configuration();
    const rewrite = fleet.cluster.api.hold(
      'before',
      ({ method, path }) => method === 'PATCH' && path.includes(`${name}-v1?`),
    );
    await edit(name, 'b');
    await rewrite.hit;
    await fleet.create('Machine', name, pinned(name, 1));
    await fleet.becomes('mcv', `${name}-v1`, { status: { deployed: true } });
    rewrite.release();
    await fleet.becomes('mcv', `${name}-v2`, { spec: templateOf('b') });
    await fleet.becomes('mcv', `${name}-v1`, { spec: templateOf('a') });
  });
});

describe('a Machine', () => {
  it('gets the selecting configuration of highest priority, then of first name, at its newest deployed version', async () => {
    const id = freshName();
    await fleet.create('Machine', id);
    await fleet.becomes('Machine', id, withCondition('ConfigurationPending', 'NoMatch'));
    const machineSelector = { matchLabels: { group: id } };
    for (const [name, priority] of Object.entries({ a: 1, c: 5, b: 5 }))
      await configuration({ machineSelector, priority }, `${id}-${name}`);
    await configuration({ priority: 9 });
    await fleet.patch('mcv', `${id}-b-v1`, { status: { deployed: true } });
    await edit(`${id}-b`, 'next');
    await fleet.becomes('mcv', `${id}-b-v2`, {});
    await fleet.patch('Machine', id, { metadata: { labels: { group: id } } });
    await fleet.becomes('Machine', id, {
      ...pinned(`${id}-b`, 1),
      ...withCondition('ConfigurationPending', 'Assigned'),
    });
    await fleet.patch('Machine', id, pinned(`${id}-b`, 9));
    await fleet.becomes('Machine', id, withCondition('ConfigurationPending', 'VersionMissing'));
  });

  it('is Ready while its Node exists, which is told the version', async () => {
    const [name, node] = [freshName(), freshName()];
    const ssh = { host: 'kept', privateKeyRef: { name: 'a', namespace: 'b' } };
    await fleet.create('Machine', name, {
      spec: { ssh, kubernetes: { bootstrapTokenRef: { name: 't' }, nodeRef: { name: node } } },
    });
    await fleet.patch('Machine', name, { status: { phase: 'Joining', configuration: { versionName: 'web-v3' } } });
    await fleet.create('Node', node);
    await fleet.becomes('Machine', name, { spec: { ssh }, status: { phase: 'Ready' } });
    await fleet.becomes('Node', node, { metadata: { annotations: { [`${LABEL}-configuration-version`]: 'web-v3' } } });
    await fleet.delete('Node', node);
    await fleet.becomes('Machine', name, { status: { phase: 'Joining' } });
  });

  it('that follows is rolled one at a time, and not past one that has failed; one that a person pinned stays', async () => {
    const id = freshName();
    await configuration(
      { machineSelector: { matchLabels: { group: id } }, updateStrategy: { type: 'RollingUpdate' } },
      id,
    );
    const [a, b, own] = ['a', 'b', 'own'].map((name) => `${id}-${name}`);
    for (const name of [a, b, own]) {
      await fleet.create('Node', name);
      await fleet.create('Machine', { name, labels: { group: id } }, name === own ? pinned(id, 1) : {});
      await fleet.becomes('Machine', name, pinned(id, 1));
    }
    const isAsked = (name: string) =>
      fleet.becomes('Machine', name, { spec: { configurationRef: { version: 2 }, operations: { repaveCounter: 1 } } });
    const repave = (name: string) =>
      fleet.patch('Machine', name, {
        status: {
          phase: 'Joining',
          operations: { repaveCounter: 1 },
          configuration: { name: id, version: 2, versionName: `${id}-v2` },
        },
      });
    await edit(id, 'b');
    await isAsked(a);
    await fleet.patch('Machine', a, { status: { phase: 'Failed' } });
    await fleet.patch('mc', id, { spec: { updateStrategy: { maxUnavailable: 1 } } });
    await fleet.becomes('mc', id, withCondition('RolledOut', 'Halted'));
    await fleet.patch('mc', id, { spec: { updateStrategy: { maxUnavailable: 2 } } });
    await fleet.becomes('mc', id, {
      status: { unavailableMachines: [a], conditions: [{ reason: 'Halted', observedGeneration: 4 }] },
    });
    await fleet.becomes('Machine', b, pinned(id, 1));
    await repave(a);
    await isAsked(b);
    await repave(b);
    await fleet.becomes('mc', id, withCondition('RolledOut', 'UpToDate'));
    expect((await fleet.get('Machine', own)).spec).toEqual(pinned(id, 1).spec);
  });
});

describe('an operation', () => {
  it('takes one spelling of its kind, and then only a new TTL; its label is kept right', async () => {
    const machineRef = freshName();
    await fleet.create('Machine', machineRef);
    for (const spec of [{}, { operationKind: 'SoftReboot', operationName: 'Reboot' }])
      await expect(fleet.hardReboot(machineRef, spec)).rejects.toThrow('exactly one');
    const [older, final] = [
      await fleet.hardReboot(machineRef, { operationName: 'Reboot' }),
      await fleet.hardReboot(machineRef, { operationKind: 'SoftReboot' }),
    ];
    await expect(fleet.patch('mop', older, { spec: { machineRef: 'other' } })).rejects.toThrow(
      'only ttlSecondsAfterFinished',
    );
    await fleet.becomes('mop', final, { metadata: { labels: { [LABEL]: machineRef } } });
    await fleet.patch('mop', older, {
      metadata: { labels: { [LABEL]: 'other' } },
      spec: { ttlSecondsAfterFinished: 0 },
    });
    await fleet.becomes('mop', older, { metadata: { labels: { [LABEL]: machineRef } } });
    expect((await fleet.get('mop', older)).status).toBeUndefined();
    const { stdout } = await fleet.cluster.kubectl('get', 'mop', older, final);
    expect(stdout).toMatch(/ Reboot .* SoftReboot /s);
  });

  it('fails with no Machine or no BMC, and goes after its TTL', async () => {
    const name = freshName();
    await fleet.becomes('mop', await fleet.hardReboot(name), {
      status: { phase: 'Failed', message: `there is no Machine ${name}` },
    });
    await fleet.create('Machine', name);
    const operation = await fleet.hardReboot(name);
    await fleet.becomes('mop', operation, {
      status: { phase: 'Failed', message: expect.stringContaining('no spec.pxe.redfish') },
    });
    await fleet.patch('mop', operation, { spec: { ttlSecondsAfterFinished: 2 } });
    await fleet.becomes('mop', operation);
  });
});

describe('a power cycle', () => {
  const bmcs: SimulatedBmc[] = [];
  afterAll(() => bmcs.forEach((bmc) => bmc.stop()));
  async function host(state = {}, redfish = {}) {
    const bmc = Object.assign(await new SimulatedBmc().start(), state);
    bmcs.push(bmc);
    return { bmc, name: await fleet.machineWith(bmc, redfish) };
  }
  const completes = (operation: string) =>
    fleet.becomes('mop', operation, {
      status: { phase: 'Complete', startedAt: expect.any(String), completedAt: expect.any(String) },
    });
  const fails = (operation: string, why: string) =>
    fleet.becomes('mop', operation, { status: { phase: 'Failed', message: expect.stringContaining(why) } });

  it('serves an operation and then the counter, logs in again when it must, and refuses another certificate', async () => {
    const { bmc, name } = await host();
    await completes(await fleet.hardReboot(name, { operationName: 'HardReboot' }));
    bmc.sessions.clear();
    await fleet.patch('Machine', name, { spec: { operations: { rebootCounter: 3 } } });
    const certFingerprint = expect.stringMatching(/^([0-9a-f]{2}:){31}[0-9a-f]{2}$/);
    await fleet.becomes('Machine', name, {
      status: { operations: { rebootCounter: 3 }, redfish: { certFingerprint } },
    });
    expect([bmc.resets, bmc.power, bmc.sessions.size]).toEqual([['ForceOff', 'On', 'ForceOff', 'On'], 'On', 1]);
    await bmc.replaceCertificate();
    await fails(await fleet.hardReboot(name), 'not the pinned one');
    expect(bmc.resets).toHaveLength(4);
    for (const encoding of ['utf8', 'base64'] as const)
      expect(fleet.cluster.logs()).not.toContain(Buffer.from(bmc.password).toString(encoding));
  });

  it('only switches on a host that is off, with Basic authentication if there are no sessions', async () => {
    const { bmc, name } = await host({ power: 'Off', hasSessions: false });
    await completes(await fleet.hardReboot(name));
    expect(bmc.resets).toEqual(['On']);
  });

  it.each([
    [{ username: 'stranger' }, 'refused the login of stranger'],
    [{ deviceID: '../2' }, 'HTTP 404'],
    [{ url: 'http://127.0.0.1:1' }, 'must begin with https://'],
    [{ passwordRef: { namespace: 'default', name: 'absent' } }, 'is missing'],
    [
      { passwordRef: { namespace: 'interlock-system', name: 'interlock-webhook-tls' } },
      'not in the setting machines.secretNamespaces',
    ],
  ])('with %j fails, and leaves the host alone', async (redfish, why) => {
    const { bmc, name } = await host({}, redfish);
    await fails(await fleet.hardReboot(name), why);
    expect(bmc.resets).toEqual([]);
  });

  it('goes on after a 409 if the host does what was wanted, and gives up if its first ForceOff is refused', async () => {
    const [odd, readOnly] = [await host({ refusal: 409 }), await host({ refusal: 403 })];
    await completes(await fleet.hardReboot(odd.name));
    await fails(await fleet.hardReboot(readOnly.name), 'ForceOff with HTTP 403');
    await fleet.patch('Machine', readOnly.name, { spec: { operations: { rebootCounter: 1 } } });
    await fleet.becomes('Machine', readOnly.name, withCondition('PowerCycleBlocked', 'Refused'));
    await fleet.delete('Machine', readOnly.name);
    await fleet.becomes('Machine', readOnly.name);
    expect([odd.bmc.resets, readOnly.bmc.resets]).toEqual([['ForceOff', 'On'], []]);
  });

  it('is not repeated for an ended operation whose phase someone sets back', async () => {
    const { bmc, name } = await host({ power: 'Off' });
    const operation = await fleet.hardReboot(name);
    await completes(operation);
    await fleet.patch('mop', operation, { status: { phase: 'Pending' } });
    await completes(await fleet.hardReboot(name));
    expect(bmc.resets).toEqual(['On', 'ForceOff', 'On']);
  });

  it('ends with the host on, though its operation and its Machine are deleted', async () => {
    const { bmc, name } = await host();
    const stored = fleet.cluster.api.hold(
      'after',
      ({ path, body }) => path.includes(name) && body.includes('"reason":"ForceOff"'),
    );
    const operation = await fleet.hardReboot(name);
    await stored.hit;
    await Promise.all([fleet.delete('mop', operation), fleet.delete('Machine', name)]);
    stored.release();
    await fleet.becomes('Machine', name);
    expect([bmc.resets, bmc.power]).toEqual([['ForceOff', 'On'], 'On']);
  });

  test('is cut only once, wherever the controller is killed; a TTL outlives that too, and a stop gives its sessions back', async () => {
    const points = ['"sentAt":"', '"reason":"ForceOff"', '"reason":"PoweringOn"', '"phase":"Complete"'];
    const hosts = await Promise.all(points.map(() => host()));
    const operations = points.map(() => freshName());
    const holds = points.map((point, at) =>
      fleet.cluster.api.hold(
        'before',
        ({ path, body }) => (path.includes(hosts[at].name) || path.includes(operations[at])) && body.includes(point),
      ),
    );
    for (const [at, { name }] of hosts.entries())
      await fleet.create('mop', operations[at], { spec: { machineRef: name, operationKind: 'HardReboot' } });
    await Promise.all(holds.map(({ hit }) => hit));
    const expiring = await fleet.hardReboot('absent', { operationKind: 'SoftReboot', ttlSecondsAfterFinished: 4 });
    await fleet.cluster.dev.stopController('SIGKILL');
    for (const { drop } of holds) drop();
    for (const { bmc } of hosts) bmc.sessions.clear();
    await fleet.run();
    await Promise.all([...operations.map(completes), fleet.becomes('mop', expiring)]);
    expect(hosts.map(({ bmc }) => bmc.resets.join())).toEqual(points.map(() => 'ForceOff,On'));
    await fleet.cluster.dev.stopController('SIGTERM');
    await eventually(() => expect(hosts.map(({ bmc }) => bmc.sessions.size)).toEqual([0, 0, 0, 0]));
  });
});
