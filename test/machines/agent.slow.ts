import { describe, expect, test } from '@jest/globals';
import { existsSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathsOf } from '../../src/controllers/machine-agent/layout.js';
import { eventually } from '../support/cluster.js';
import { useFleet } from './Fleet.js';
import { Host } from './Host.js';

const fleet = useFleet();
const onHost = (name: string, body: (host: Host) => Promise<void>, prepare?) =>
  test.concurrent(name, () => Host.use(fleet, body, prepare), 240_000);

const RESTART = /^systemctl restart/;
const NEWER = { kubernetes: { version: 'v1.35.0' } };
const complete = { status: { phase: 'Complete' } };
const failure = (stderr: string) => ({ ok: false, stdout: '', stderr });
const repaved = (version: number, repaveCounter: number) => ({
  phase: 'Ready',
  configuration: { version },
  operations: { repaveCounter },
});
const quiesce = (slot) => ['kubelet', 'containerd'].map((it) => `in ${slot}: systemctl stop ${it}.service`);
const bringUp = (slot) => ['containerd', 'kubelet'].map((it) => `in ${slot}: systemctl enable --now ${it}.service`);
const reboot = (slot) => [...quiesce(slot), `systemctl restart systemd-nspawn@${slot}.service`, ...bringUp(slot)];

describe('a soft reboot', () => {
  onHost('is InProgress before its first command, in either spelling and without its label', async (host) => {
    const seen = [];
    host.before = async () => void seen.push((await fleet.get('mop', await name)).status);
    const { invocationID } = host.slots.kube1;
    const name = host.softReboot({ operationName: 'Reboot' });
    await fleet.becomes('mop', await name, { status: { phase: 'Complete', completedAt: expect.any(String) } });
    expect(seen[0]).toEqual({ phase: 'InProgress', startedAt: expect.any(String), invocationID });
    expect(host.actions).toEqual(reboot('kube1'));
  });

  onHost('restarts once, whether the agent dies before or after the restart', async (host) => {
    for (const [index, pattern] of [/stop containerd/, RESTART].entries()) {
      const died = host.once(pattern, () => host.kill());
      const name = await host.softReboot();
      await died;
      host.launch();
      await fleet.becomes('mop', name, complete);
      await host.serves('kube1');
      expect(host.count(RESTART)).toBe(index + 1);
    }
  });

  onHost('is not repeated when its last write conflicts', async (host) => {
    const touched = host.once(RESTART, async () =>
      fleet.patch('mop', await name, { metadata: { labels: { seen: 'yes' } } }),
    );
    const name = host.softReboot();
    await touched;
    await fleet.becomes('mop', await name, complete);
    expect(host.actions).toEqual(reboot('kube1'));
  });

  onHost('that fails says why, and the node is brought back', async (host) => {
    host.before = (action) => (RESTART.test(action) || /stop containerd/.test(action) ? failure('no room') : undefined);
    const message = 'systemctl restart systemd-nspawn@kube1.service: no room';
    await fleet.becomes('mop', await host.softReboot(), {
      status: { phase: 'Failed', message, completedAt: expect.any(String) },
    });
    await host.serves('kube1');
    expect(host.count(RESTART)).toBe(1);
  });

  onHost('that is deleted after a crash leaves no kubelet stopped', async (host) => {
    const died = host.once(/stop containerd/, () => host.kill());
    const name = await host.softReboot();
    await died;
    await fleet.delete('mop', name);
    host.launch();
    await host.serves('kube1');
    expect(host.count(RESTART)).toBe(0);
  });

  onHost('of another Machine, or of another kind, is left alone', async (host) => {
    const labels = { 'unbounded-kube.io/machine': host.name };
    await fleet.create('Machine', `${host.name}-other`);
    // Paused, so that the agent sees it with the wrong label for as long as it takes.
    const metadata = { labels, annotations: { 'interlock.dev/paused': 'true' } };
    const foreign = await host.softReboot({ operationKind: 'SoftReboot', machineRef: `${host.name}-other` }, metadata);
    await fleet.patch('mop', foreign, { metadata: { annotations: null } });
    const hard = await host.softReboot({ operationKind: 'HardReboot' }, { labels });
    await fleet.becomes('mop', hard, { status: { message: expect.stringContaining('no spec.pxe.redfish') } });
    await fleet.patch('Machine', host.name, { spec: { operations: { rebootCounter: 1 } } });
    await host.reboots();
    expect((await fleet.get('mop', foreign)).status).toBeUndefined();
    expect(host.actions).toEqual(reboot('kube1'));
  });
});

describe('a repave', () => {
  onHost('builds the other slot, switches to it and removes the old one', async (host) => {
    const template = {
      kubernetes: {
        version: '1.35.0',
        nodeLabels: { 'example.com/zone': 'b' },
        registerWithTaints: [{ key: 'gpu', effect: 'NoSchedule' }, 'a=b:NoExecute'],
      },
    };
    const begun = host.once(/daemon-reload/, () => host.becomes({ phase: 'Provisioning' }));
    await host.pin(1, template, 1);
    await begun;
    const condition = { type: 'NodeUpdated', status: 'True', reason: 'Succeeded', observedGeneration: 2 };
    await host.becomes({
      ...repaved(1, 1),
      message: 'node update completed',
      configuration: { name: host.name, version: 1, versionName: `${host.name}-v1` },
      conditions: expect.arrayContaining([expect.objectContaining(condition)]),
    });
    expect(host.actions).toEqual([
      ...['sync --file-system /var/lib/machines/kube2', 'systemctl daemon-reload', ...quiesce('kube1')],
      ...['machinectl disable kube1', 'systemctl stop systemd-nspawn@kube1.service'],
      ...['machinectl enable kube2', 'machinectl start kube2', ...bringUp('kube2'), 'machinectl remove kube1'],
    ]);
    await host.serves('kube2');
    const { rootfs, nspawn, applied } = pathsOf(host.root, 'kube2');
    const inside = (path) => readFileSync(join(rootfs, path), 'utf8');
    expect(host.stateFiles.filter((name) => !name.startsWith('journal'))).toEqual([
      'kube2-applied-config.json',
      'kube2-applied-config.json.sha256',
    ]);
    expect(host.applied('kube2')).toMatchObject({
      OCIImage: host.source.image,
      Kubelet: { RegisterWithTaints: ['gpu:NoSchedule', 'a=b:NoExecute'] },
    });
    expect(inside('usr/local/bin/kubelet')).toContain('v1.35.0');
    expect(inside('etc/systemd/system/kubelet.service')).toContain(
      `=${host.nodeName} --node-labels=example.com/zone=b\n`,
    );
    expect(JSON.parse(inside('etc/kubernetes/kubelet.json')).registerWithTaints).toEqual([
      { key: 'a', value: 'b', effect: 'NoExecute' },
      { key: 'gpu', effect: 'NoSchedule' },
    ]);
    expect(readFileSync(nspawn, 'utf8')).toContain('/lib/modules');
    for (const secret of [applied, join(rootfs, 'etc/kubernetes/bootstrap.kubeconfig')])
      expect(statSync(secret).mode & 0o077).toBe(0);

    // The same node in other words is no drift. Other labels or taints are.
    await host.pin(
      2,
      { kubernetes: { version: 'v1.35.0', registerWithTaints: ['a=b:NoExecute', 'gpu=:NoSchedule'] } },
      2,
    );
    await host.becomes(repaved(2, 2));
    expect(host.count(/machinectl start/)).toBe(1);
    await host.pin(3, { kubernetes: { nodeLabels: { other: '' } } }, 3);
    await host.becomes(repaved(3, 3));
    expect(host.applied('kube1').Kubelet.Labels).toEqual({ other: '' });
    await host.pin(4, { kubernetes: { registerWithTaints: ['a:NoExecute'] } }, 4);
    await host.becomes(repaved(4, 4));
    expect(host.applied('kube2').Kubelet.RegisterWithTaints).toEqual(['a:NoExecute']);
  });

  onHost("keeps another writer's status, and acknowledges only the counter that it began with", async (host) => {
    const raised = host.once(/machinectl start kube2/, async () => {
      await fleet.patch('Machine', host.name, { status: { tpm: { key: 'theirs' } } });
      await host.pin(2, { kubernetes: { version: 'v1.36.0' } }, 2);
    });
    await host.pin(1, NEWER, 1);
    await raised;
    await host.once(/machinectl start kube1/, () =>
      host.becomes({ configuration: { version: 1 }, operations: { repaveCounter: 1 } }),
    );
    await host.becomes({ ...repaved(2, 2), tpm: { key: 'theirs' } });
    expect(host.applied('kube1').Cluster.Version).toBe('v1.36.0');
  });

  onHost('makes a reboot wait for the new slot, and drops one that is deleted meanwhile', async (host) => {
    const labels = { 'unbounded-kube.io/machine': host.name };
    let kept;
    const asked = host.once(/daemon-reload/, async () => {
      kept = await host.softReboot(undefined, { labels });
      await fleet.delete('mop', await host.softReboot(undefined, { labels }));
    });
    await host.pin(1, NEWER, 1);
    await asked;
    await fleet.becomes('mop', kept, complete);
    expect(host.actions.slice(-6)).toEqual(['machinectl remove kube1', ...reboot('kube2')]);
    expect(host.count(RESTART)).toBe(1);
  });

  onHost('ends with one slot, though the agent dies after each of its commands', async (host) => {
    const seen = new Set();
    host.after = async (action) => {
      if (/containerd|sync/.test(action) || seen.size === seen.add(action).size) return;
      await host.kill();
      if (action === 'machinectl remove kube1')
        expect(host.stateFiles.filter((name) => name.endsWith('config.json'))).toHaveLength(2);
      host.launch();
    };
    await host.pin(1, NEWER, 1);
    await eventually(() => expect(seen.size).toBe(8), 200_000);
    await host.becomes(repaved(1, 1));
    await host.serves('kube2');
    expect(host.count(/start kube1/)).toBe(0);
    expect(host.stateFiles).not.toContain('kube1-applied-config.json');
  });

  onHost('is finished after a crash even if its Machine is deleted', async (host) => {
    const died = host.once(/^systemctl stop/, () => host.kill());
    await host.pin(1, NEWER, 1);
    await died;
    await fleet.delete('Machine', host.name);
    host.launch();
    await host.serves('kube2');
    // The new Machine has never been asked for a repave.
    await host.becomes(repaved(1, 0));
  });

  onHost('that cannot build leaves the old slot running, and tries again from an empty folder', async (host) => {
    const litter = join(pathsOf(host.root, 'kube2').rootfs, 'litter');
    host.before = (action) =>
      action.startsWith('sync') ? (writeFileSync(litter, ''), failure('disk full')) : undefined;
    await host.pin(1, NEWER, 1);
    await host.becomes({
      phase: 'Failed',
      message: expect.stringContaining('disk full'),
      repaveRetry: { repaveCounter: 1 },
    });
    expect([host.count(/kube1/), host.isServing('kube1')]).toEqual([0, true]);
    expect((await fleet.get('Machine', host.name)).status.operations).toBeUndefined();
    host.before = () => undefined;
    await host.becomes(repaved(1, 1));
    expect(existsSync(litter)).toBe(false);
  });

  onHost('whose kubelet never turns active goes back, and leaves the old node in peace for a while', async (host) => {
    await host.pin(1, {}, 1);
    await host.becomes(repaved(1, 1));
    await host.pin(2, { kubernetes: { version: 'v1.35.0-broken' } }, 2);
    const message = 'the kubelet of kube2 does not stay active within 60 s (it is activating)';
    await host.becomes({
      ...repaved(1, 1),
      phase: 'Failed',
      message,
      repaveRetry: { delayMilliseconds: expect.any(Number) },
    });
    await host.serves('kube1');
    expect(host.stateFiles).not.toContain('kube2-applied-config.json');
    const { notBefore, delayMilliseconds } = (await fleet.get('Machine', host.name)).status.repaveRetry;
    expect(delayMilliseconds).toBeGreaterThanOrEqual(30_000);
    await fleet.patch('Machine', host.name, { spec: { operations: { rebootCounter: 1 } } });
    await fleet.patch('Node', host.nodeName, { metadata: { labels: { woken: 'yes' } } });
    await host.reboots();
    expect(host.count(/start kube2/) === 1 || Date.now() >= Date.parse(notBefore)).toBe(true);
    await host.pin(3, NEWER);
    await host.becomes(repaved(3, 2));
    expect((await fleet.get('Machine', host.name)).status.repaveRetry).toBeUndefined();
  });

  onHost('terminates a slot that will not stop, and one that is said to exist already', async (host) => {
    host.before = (action) => {
      if (action === 'machinectl start kube2' && !host.count(/terminate kube2/))
        return failure('Machine kube2 already exists');
      return /^(systemctl stop|machinectl remove)/.test(action) ? failure('busy') : undefined;
    };
    await host.pin(1, NEWER, 1);
    await host.becomes(repaved(1, 1));
    expect(host.actions.slice(6, 12)).toEqual([
      ...['machinectl terminate kube1', 'machinectl enable kube2', 'machinectl start kube2'],
      ...[
        'systemctl reset-failed systemd-nspawn@kube2.service',
        'machinectl terminate kube2',
        'machinectl start kube2',
      ],
    ]);
    expect(readdirSync(join(host.root, 'var/lib/machines'))).toEqual(['kube2']);
  });

  onHost('stays due without a reference or a version, while operations run', async (host) => {
    await fleet.patch('Machine', host.name, { spec: { operations: { repaveCounter: 1 } } });
    await host.reboots();
    const { status } = await fleet.get('Machine', host.name);
    expect([status?.phase, status?.message, status?.operations]).toEqual([undefined, undefined, undefined]);
    await fleet.patch('Machine', host.name, { spec: { configurationRef: { name: host.name } } });
    await host.becomes({ message: 'the repave waits: spec.configurationRef has no version' });
    await host.pin(1, undefined);
    await host.becomes({ message: expect.stringContaining(`${host.name}-v1 does not exist`) });
    const metadata = { name: `${host.name}-v1`, annotations: { 'interlock.dev/paused': 'true' } };
    await fleet.create('mcv', metadata, { spec: { version: 1, template: NEWER } });
    await host.becomes({ message: expect.stringContaining('is not deployed yet') });
    expect(host.actions).toEqual(reboot('kube1'));
    await fleet.patch('mcv', metadata.name, { metadata: { annotations: null } });
    await host.becomes(repaved(1, 1));
  });

  onHost('refuses text that would not stay text, and a wrong checksum, before any command', async (host) => {
    const refusals = [
      [{ kubernetes: { version: '../../v1.35.0' } }, 'is not a Kubernetes version'],
      [{ kubernetes: { nodeLabels: { a: 'b\nExecStartPre=/bin/false' } } }, 'is not a valid label'],
      [{ kubernetes: { registerWithTaints: [{ key: 'a b', effect: 'NoSchedule' }] } }, 'is not a taint'],
    ];
    for (const [index, [template, cause]] of refusals.entries()) {
      await host.pin(index + 1, template, 1);
      await host.becomes({ phase: 'Failed', message: expect.stringContaining(cause) });
    }
    const { checksum } = pathsOf(host.root, 'kube1');
    writeFileSync(checksum, '0'.repeat(64));
    await host.pin(4, NEWER);
    await host.becomes({ phase: 'Failed', message: expect.stringContaining('does not match') });
    expect(host.actions).toEqual([]);
    expect(host.logs).toContain('has no checksum');
  });

  onHost(
    'builds the first node of a host that has only its configuration',
    async (host) => {
      await host.pin(1, { kubernetes: { version: 'v1.35.0-broken' } }, 1);
      await host.becomes({ phase: 'Failed', message: expect.stringContaining('not stay active') });
      await host.pin(2, {});
      await host.becomes(repaved(2, 1));
      await host.serves('kube2');
    },
    async (host) => {
      for (const verb of ['disable', 'terminate']) await host.run(['machinectl', verb, 'kube1']);
      rmSync(pathsOf(host.root, 'kube1').rootfs, { recursive: true });
    },
  );
});

describe('the deletion of the Node', () => {
  onHost('brings the pinned version, once, even while the agent is down', async (host) => {
    await host.pin(1, NEWER);
    await fleet.becomes('mcv', `${host.name}-v1`, { status: { deployed: true } });
    await host.reboots();
    expect(host.running).toEqual(['kube1']);
    await fleet.delete('Node', host.nodeName);
    await host.becomes(repaved(1, 0));
    const { uid } = (await fleet.get('Node', host.nodeName)).metadata;
    await eventually(() => expect(host.journal.nodeUID).toBe(uid));

    await host.kill();
    await host.pin(2, { kubernetes: { version: 'v1.36.0' } });
    await fleet.delete('Node', host.nodeName);
    await fleet.create('Node', host.nodeName);
    host.launch();
    await host.becomes(repaved(2, 0));
    await host.pin(3, NEWER);
    await host.reboots();
    expect(host.count(/machinectl start/)).toBe(2);
  });

  onHost('with no drift restarts the kubelet, once, however long the Node stays away', async (host) => {
    host.onKubelet = async () => undefined;
    await host.pin(1, {});
    await fleet.delete('Node', host.nodeName);
    await host.becomes({ phase: 'Joining', configuration: { version: 1 } });
    await host.reboots();
    expect([host.count(/restart kubelet/), host.count(/kube2|machinectl (disable|remove)/)]).toEqual([1, 0]);

    // The counter asks again, and that also starts a container that has died.
    await host.run(['machinectl', 'terminate', 'kube1']);
    await host.pin(1, undefined, 1);
    await host.becomes({ operations: { repaveCounter: 1 } });
    expect([host.count(/restart kubelet/), host.isServing('kube1')]).toEqual([2, true]);
  });
});

describe('registration', () => {
  onHost('creates the Machine at start only, and the node outlives it', async (host) => {
    const bootstrapTokenRef = { name: `bootstrap-token-${host.token.slice(0, 6)}` };
    expect((await fleet.get('Machine', host.name)).spec).toEqual({
      kubernetes: { bootstrapTokenRef, nodeRef: { name: host.nodeName } },
    });
    const deleted = host.once(/machinectl disable/, () => fleet.delete('Machine', host.name));
    await host.pin(1, NEWER, 1);
    await deleted;
    await eventually(() => expect(host.journal.stage).toBe('Succeeded'));
    await host.serves('kube2');
    expect(await fleet.get('Machine', host.name)).toBeUndefined();
  });

  onHost(
    'leaves a Machine that exists alone',
    async (host) => {
      await host.reboots();
      expect(await fleet.get('Machine', host.name)).toMatchObject({
        metadata: { generation: 1 },
        spec: { ssh: { host: 'mine' } },
      });
      host.agent.child.kill('SIGTERM');
      expect((await host.agent.ended).status).toBe(0);
    },
    (host) => fleet.create('Machine', host.name, { spec: { ssh: { host: 'mine' } } }),
  );

  test('a bootstrap token has the derived permissions alone, and cannot name a BMC', async () => {
    const { stdout } = await fleet.cluster.kubectl('get', 'clusterrole', 'unbounded-bootstrapper-machine', '-o=json');
    expect(JSON.parse(stdout).rules.map(({ resources, verbs }) => `${resources}: ${verbs}`)).toEqual([
      'nodes: list,watch',
      'machineconfigurationversions: list,watch',
      'machineoperations: list,watch',
      'machineoperations/status: patch',
      'machines: create,list,watch',
      'machines/status: patch',
    ]);
    const file = join(fleet.cluster.dir, 'with-bmc.json');
    const redfish = { url: 'https://127.0.0.1:1', username: 'a', passwordRef: { namespace: 'default', name: 'a' } };
    const { apiVersion, kind } = fleet.cluster.kind('Machine');
    writeFileSync(
      file,
      JSON.stringify({ apiVersion, kind, metadata: { name: 'with-bmc' }, spec: { pxe: { image: 'a', redfish } } }),
    );
    const creating = fleet.cluster.kubectl(
      'create',
      '-f',
      file,
      '--as=anyone',
      '--as-group=system:bootstrappers',
      '--dry-run=server',
    );
    expect((await creating).stderr).toContain('cannot create a Machine with spec.pxe.redfish');
  });
});
