import { expect, test } from '@jest/globals';
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { eventually } from '../support/cluster.js';
import { start } from '../support/interlock.js';
import { freshName, useFleet } from './Fleet.js';

// The tests play the agent.
const fleet = useFleet();
const it = test.concurrent;

function launch(...args: string[]) {
  const { kubectl, kubeconfig } = fleet.cluster.dev.info;
  const PATH = [join(fleet.cluster.dir, 'bin'), dirname(kubectl), process.env.PATH].join(delimiter);
  return start([kubectl, 'unbounded', ...args], {
    env: {
      ...process.env,
      PATH,
      HOME: fleet.cluster.dir,
      KUBECONFIG: ['/no/such/file', kubeconfig, kubeconfig].join(delimiter),
    },
  });
}
const unbounded = (...args: string[]) => launch(...args).ended;

async function softReboot(name: string, ...flags: string[]) {
  const running = launch('machine', 'soft-reboot', name, ...flags);
  await eventually(() => expect(running.seen.stdout).toContain('Pending'));
  return { ...running, operation: /\/(\S+) created/.exec(running.seen.stdout)[1] };
}

test('kubectl finds the plugin, which says when there is nothing to list', async () => {
  mkdirSync(join(fleet.cluster.dir, 'bin'));
  symlinkSync(join(PACKAGE_ROOT, 'bin/kubectl-unbounded.js'), join(fleet.cluster.dir, 'bin/kubectl-unbounded'));
  expect(await unbounded('config', 'get')).toMatchObject({ status: 0, stdout: 'No MachineConfigurations found\n' });
  expect((await unbounded('config', 'versions', 'web', '--context=interlock')).stdout).toBe(
    'No MachineConfigurationVersions found for web\n',
  );
});

it('config creates, assigns, lists and shows, in the final and the older spellings', async () => {
  const flags = [
    '--k8s-version=v1.34.3',
    '--agent-image=node:1',
    '--node-labels=a=1, example.com/b=',
    '--taints=k=v:NoSchedule,x:NoExecute',
    '--priority=-3',
  ];
  expect(parse((await unbounded('config', 'create', 'web', ...flags, '-o=yaml')).stdout).spec).toMatchObject({
    priority: -3,
    template: {
      agent: { image: 'node:1' },
      kubernetes: {
        version: 'v1.34.3',
        nodeLabels: { a: '1', 'example.com/b': '' },
        registerWithTaints: [
          { key: 'k', value: 'v', effect: 'NoSchedule' },
          { key: 'x', effect: 'NoExecute' },
        ],
      },
    },
  });
  await fleet.create('Machine', 'one', { spec: { configurationRef: { name: 'other', version: 4 } } });
  expect((await unbounded('config', 'assign', 'web', 'one', '--version=9')).stderr).toContain('"web-v9" not found');
  expect((await unbounded('config', 'assign', 'web', '--machine=one', '-o', 'name')).stdout).toBe(
    'machine.unbounded-kube.io/one\n',
  );
  await fleet.becomes('mcv', 'web-v1', { status: { deployedMachines: 1 } });
  expect((await fleet.get('Machine', 'one')).spec).toEqual({ configurationRef: { name: 'web', version: 1 } });
  expect((await unbounded('config', 'versions', 'web')).stdout).toMatch(
    /^NAME +VERSION +DEPLOYED +MACHINES +K8S VERSION +AGENT IMAGE +AGE\nweb-v1 +1 +true +1 +v1.34.3 +node:1 +\d+s\n$/,
  );
  expect((await unbounded('config', 'get')).stdout).toMatch(
    /^NAME +LATEST VERSION +STRATEGY +PRIORITY +AGE\nweb +1 +OnDelete +-3 /,
  );
  expect((await unbounded('config', 'get', 'web')).stdout).toMatch(/Latest Version: +1.*Template:.*image: node:1/s);
  expect((await unbounded('config', 'get', '-o', 'jsonpath={.items[*].spec.priority}')).stdout).toBe('-3');
});

it('soft-reboot makes an operation each time, and follows it to success, failure or deletion', async () => {
  const name = freshName();
  const { metadata } = await fleet.create('Machine', name);
  const [good, bad, gone] = await Promise.all([softReboot(name), softReboot(name, '--ttl=0'), softReboot(name)]);
  expect(await fleet.get('mop', good.operation)).toMatchObject({
    metadata: { labels: { 'unbounded-kube.io/machine': name }, ownerReferences: [{ uid: metadata.uid }] },
    spec: { operationKind: 'SoftReboot', ttlSecondsAfterFinished: 300 },
  });
  expect((await fleet.get('mop', bad.operation)).spec).toEqual({ machineRef: name, operationKind: 'SoftReboot' });
  for (const phase of ['InProgress', 'Complete']) await fleet.patch('mop', good.operation, { status: { phase } });
  expect(await good.ended).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/Pending\nInProgress\nComplete\nready\n$/),
  });
  await fleet.patch('mop', bad.operation, { status: { phase: 'Failed', message: 'no slot' } });
  expect(await bad.ended).toMatchObject({ status: 1, stderr: 'error: the operation failed: no slot\n' });
  await fleet.delete('mop', gone.operation);
  expect(await gone.ended).toMatchObject({ status: 1, stderr: expect.stringContaining('was deleted') });
  await fleet.delete('Machine', name);
  await fleet.becomes('mop', bad.operation);
});

it('with a BMC, reboot and repave wait for a power cycle; without, only repave works, and waits for the agent', async () => {
  expect((await unbounded('machine', 'reboot', 'simulated')).stdout).toMatch(/has rebootCounter 1.*ready\n$/s);
  expect(JSON.parse((await unbounded('machine', 'repave', 'simulated', '-ojson')).stdout)).toMatchObject({
    spec: { operations: { rebootCounter: 2, repaveCounter: 1 } },
    status: { operations: { rebootCounter: 2 } },
  });
  const name = freshName();
  await fleet.create('Machine', name);
  expect((await unbounded('machine', 'reboot', name)).stderr).toContain('has no spec.pxe.redfish');
  expect((await unbounded('machine', 'repave', name, '--timeout=1')).stderr).toContain('gave up waiting');
  const repave = launch('machine', 'repave', name);
  await fleet.becomes('Machine', name, { spec: { operations: { repaveCounter: 2 } } });
  await fleet.patch('Machine', name, { status: { operations: { repaveCounter: 2 } } });
  expect([(await repave.ended).status, (await fleet.get('Machine', name)).spec]).toEqual([
    0,
    { operations: { repaveCounter: 2 } },
  ]);
});

it.each([
  [['machine', 'soft-reboot', 'absent'], 1, '"absent" not found'],
  [['config', 'get', '--context=other'], 1, 'the context "other" does not exist'],
  [['config', 'create', 'bad', '--taints=k=v:Never'], 2, 'Write "k=v:Never" as key=value:Effect'],
  [['config', 'create', 'bad', '-o', 'xml'], 2, 'Give json, yaml'],
  [['config', 'assign', 'web'], 2, 'name one Machine'],
])('%j is refused', async (args, status, why) => {
  expect(await unbounded(...args)).toMatchObject({ status, stderr: expect.stringContaining(why) });
});
