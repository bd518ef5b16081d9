// The agent under its own unit, on real systemd, with both slots nested in the host. The kubelet and containerd are stand-ins.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { configurationFor } from '../../src/controllers/machine-agent/dev/setUpHost.js';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { systemdUnitOf } from '../../src/synth/systemdUnit.js';
import { useFleet } from '../machines/Fleet.js';
import { contextOf } from '../machines/Host.js';
import { eventually, scratchFolder } from '../support/cluster.js';
import { NestedHost, makeRoot, put, whyNoNesting } from './NestedHost.js';

const KUBELETS = { 'v1.34.0': 'exec sleep infinity', 'v1.35.0': 'exec sleep infinity', 'v1.36.0': 'sleep 5; exit 1' };
const CONTAINERD = '[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n';
const UNIT = 'interlock-agent.service';
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const reason = whyNoNesting();
if (reason) console.warn(`The test on systemd-nspawn is skipped: ${reason}.`);

(reason ? describe.skip : describe)(`on systemd-nspawn${reason ? ` (${reason})` : ''}`, () => {
  const fleet = useFleet();
  let scratch, host: NestedHost, relay;

  const inSlot = (slot, ...argv) => host.run('systemd-run', `--machine=${slot}`, '--pipe', '--wait', ...argv);
  const property = (name, unit) => host.run('systemctl', 'show', '-p', name, '--value', unit);
  const running = async () => (await host.run('machinectl', 'list', '--no-legend')).match(/^kube\d/gm);
  const becomes = (status) =>
    eventually(async () => expect((await fleet.get('Machine', 'nested')).status).toMatchObject(status), 150_000);

  async function repave(number: number, version: string) {
    await fleet.create('mcv', `web-v${number}`, { spec: { version: number, template: { kubernetes: { version } } } });
    const spec = { configurationRef: { name: 'web', version: number }, operations: { repaveCounter: number } };
    await fleet.patch('Machine', 'nested', { spec });
  }

  /** The host has a network of its own, so the API server reaches its loopback through a socket file. */
  async function relayApiServer(shared: string) {
    const { port } = new URL(fleet.cluster.dev.cluster.url);
    relay = createServer((near) => {
      const far = connect(Number(port), '127.0.0.1');
      near
        .on('error', () => far.destroy())
        .pipe(far)
        .on('error', () => near.destroy())
        .pipe(near);
    }).listen(join(shared, 'api'));
    const script = `net.createServer((near) => near.pipe(net.connect('/shared/api')).pipe(near)).listen(${port}, '127.0.0.1')`;
    put(host.root, 'etc/systemd/system/relay.service', systemdUnitOf('relay', ['/opt/node', '-e', script]));
    await host.run('systemctl', 'start', 'relay.service');
  }

  beforeAll(async () => {
    scratch = scratchFolder();
    const [shared, image] = ['shared', 'image'].map((name) => join(scratch.path, name));
    mkdirSync(shared);
    host = new NestedHost(join(scratch.path, 'host'));
    for (const root of [host.root, image]) makeRoot(root);
    put(image, 'etc/systemd/system/containerd.service', CONTAINERD);
    execFileSync('tar', ['-C', image, '-cf', join(shared, 'node.tar'), '.']);
    const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
    for (const [version, line] of Object.entries(KUBELETS)) {
      const program = `#!/bin/sh\necho ${version} "$@" > /run/kubelet-was\n${line}\n`;
      for (const name of ['kubelet', 'kubectl']) {
        put(shared, `${version}/bin/linux/${architecture}/${name}`, program);
        put(shared, `${version}/bin/linux/${architecture}/${name}.sha256`, sha256(program));
      }
    }
    const OCIImage = `file:///shared/node.tar#sha256=${sha256(readFileSync(join(shared, 'node.tar')))}`;
    const applied = await configurationFor(contextOf(fleet), { MachineName: 'nested', NodeName: '', OCIImage });
    put(host.root, 'etc/unbounded/agent/kube1-applied-config.json', JSON.stringify(applied), 0o600);
    put(host.root, 'etc/hostname', 'Nested-Host\n');

    const binds = [`${process.execPath}:/opt/node`, `${PACKAGE_ROOT}:/opt/inter lock`, `${shared}:/shared`];
    await host.boot(binds.map((bind) => `--bind-ro=${bind}`));
    await relayApiServer(shared);
    const flags = [
      '--print-unit',
      '--set=machine-agent.kubernetesSource=file:///shared',
      '--set=machine-agent.settleTime=1s',
    ];
    put(
      host.root,
      `etc/systemd/system/${UNIT}`,
      await host.run('/opt/node', '/opt/inter lock/bin/interlock.js', 'agent', ...flags),
    );
    await host.run('systemctl', 'enable', '--now', UNIT);
  }, 600_000);

  afterAll(async () => {
    await host?.stop();
    relay?.close();
    scratch?.remove();
  });

  test('the agent registers, and builds the first node', async () => {
    await fleet.becomes('Machine', 'nested', { spec: { kubernetes: { nodeRef: { name: 'nested-host' } } } });
    await repave(1, 'v1.34.0');
    await becomes({ phase: 'Joining', operations: { repaveCounter: 1 } });
    expect(await running()).toEqual(['kube2']);
    expect(await inSlot('kube2', 'cat', '/run/kubelet-was')).toMatch(/^v1.34.0 .*--hostname-override=nested-host/);
  }, 300_000);

  test('a soft reboot restarts the container once, though the agent is killed in the middle', async () => {
    const unit = 'systemd-nspawn@kube2.service';
    const invocationID = await property('InvocationID', unit);
    await fleet.create('mop', 'soft', { spec: { machineRef: 'nested', operationKind: 'SoftReboot' } });
    await eventually(async () => expect(await property('InvocationID', unit)).not.toBe(invocationID));
    await host.run('systemctl', 'kill', '--signal=SIGKILL', UNIT);
    await fleet.becomes('mop', 'soft', { status: { phase: 'Complete', invocationID } });
    expect((await host.run('journalctl', '-u', unit, '_PID=1')).match(/Started /g)).toHaveLength(2);
    expect(await inSlot('kube2', 'systemctl', 'is-active', 'kubelet.service', 'containerd.service')).toBe(
      'active\nactive',
    );
  }, 300_000);

  test('a repave switches to the other slot, and leaves nothing of the old one', async () => {
    await repave(2, 'v1.35.0');
    await becomes({ phase: 'Joining', configuration: { version: 2 }, operations: { repaveCounter: 2 } });
    expect(await running()).toEqual(['kube1']);
    expect(await inSlot('kube1', 'cat', '/run/kubelet-was')).toMatch(/^v1.35.0 /);
    expect(readdirSync(join(host.root, 'var/lib/machines')).join()).not.toContain('kube2');
    expect(readdirSync(join(host.root, 'etc/systemd/system/machines.target.wants'))).toEqual([
      'systemd-nspawn@kube1.service',
    ]);
    expect(existsSync(join(host.root, 'etc/systemd/nspawn/kube2.nspawn'))).toBe(false);
  }, 300_000);

  test('a kubelet that keeps exiting is rolled back', async () => {
    await repave(3, 'v1.36.0');
    await becomes({
      phase: 'Failed',
      message: expect.stringContaining('not stay active'),
      configuration: { version: 2 },
    });
    await host.run('systemctl', 'stop', UNIT);
    expect(await running()).toEqual(['kube1']);
    expect(await inSlot('kube1', 'systemctl', 'is-active', 'kubelet.service')).toBe('active');
  }, 300_000);

  test("any word of a unit's command line arrives as it was given", async () => {
    const words = ['a b', '"', "'", '\\n', '%n', '$HOME', '${HOME}', ';', 'one\ntwo', 'é', ''];
    const script = "fs.writeFileSync('/words.json', JSON.stringify(process.argv.slice(1)))";
    put(host.root, 'etc/systemd/system/words.service', systemdUnitOf('words', ['/opt/node', '-e', script, ...words]));
    await host.run('systemctl', 'start', 'words.service');
    await eventually(() => expect(JSON.parse(readFileSync(join(host.root, 'words.json'), 'utf8'))).toEqual(words));
  });
});
