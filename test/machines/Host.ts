import { expect } from '@jest/globals';
import { mkdtempSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { configurationFor, setUpHost } from '../../src/controllers/machine-agent/dev/setUpHost.js';
import { SimulatedHost } from '../../src/controllers/machine-agent/dev/SimulatedHost.js';
import { SimulatedSource } from '../../src/controllers/machine-agent/dev/SimulatedSource.js';
import { pathsOf, stateFolderOf } from '../../src/controllers/machine-agent/layout.js';
import { eventually } from '../support/cluster.js';
import { INTERLOCK, start } from '../support/interlock.js';
import { type Fleet, freshName } from './Fleet.js';

const LOOKS = /^(systemctl show|machinectl show)|is-(active|enabled)|\/bin\/true/;

/** What a dev plugin gets of the cluster. */
export function contextOf({ cluster }: Fleet) {
  const { url, certificate } = cluster.dev.cluster;
  return { client: cluster.client, resource: cluster.kind, apiServer: { url, ca: certificate } };
}

/** A simulated host, with the agent as a process that connects by its bootstrap token. */
export class Host extends SimulatedHost {
  readonly name = freshName();
  readonly nodeName = `host-${this.name}`;
  readonly source = new SimulatedSource();
  /** The commands that change something, with shorter words. */
  readonly actions: string[] = [];
  /** Runs before each of those. What it returns stands in for the result. */
  before: (action: string) => unknown = () => undefined;
  after: (action: string) => unknown = () => undefined;
  ranBoth = false;
  token: string;
  logs = '';
  agent: ReturnType<typeof start>;

  constructor(readonly fleet: Fleet) {
    super(mkdtempSync(join(fleet.cluster.dir, 'host-')));
  }

  /** Runs the test with a host whose agent has registered, and checks what must hold of any. */
  static async use(fleet: Fleet, body: (host: Host) => Promise<void>, prepare = async (host: Host) => void host) {
    const host = await new Host(fleet).start();
    await host.source.start();
    try {
      const names = { MachineName: host.name, NodeName: host.nodeName, OCIImage: host.source.image };
      const applied = await configurationFor(contextOf(fleet), names);
      host.token = applied.Kubelet.BootstrapToken;
      await setUpHost(contextOf(fleet), host, applied);
      await prepare(host);
      host.actions.length = 0;
      host.launch();
      await host.becomes({});
      await eventually(() => expect(host.journal.nodeUID).not.toBe(''), 60_000);
      await body(host);
      expect(host.ranBoth).toBe(false);
      expect(host.logs).not.toMatch(/EvaluationError|is forbidden|the pass threw/);
      expect(host.logs + JSON.stringify((await fleet.get('Machine', host.name)) ?? '')).not.toContain(host.token);
    } finally {
      await host.kill();
      for (const server of [host, host.source]) server.stop();
    }
  }

  async run(argv: string[]) {
    const action = argv.join(' ').replace(/^systemd-run --machine=(\w+) --pipe --wait/, 'in $1:');
    if (LOOKS.test(action)) return super.run(argv);
    const result = (await this.before(action)) ?? (await super.run(argv));
    this.actions.push(action.replace(this.root, ''));
    this.ranBoth ||= this.running.length > 1 || (this.slots.kube1.enabled && this.slots.kube2.enabled);
    await this.after(action);
    return result;
  }

  launch() {
    const settings = {
      simulatedRoot: this.root,
      simulatedCommands: this.url,
      kubernetesSource: `${this.source.url}/release`,
      settleTime: '100ms',
      checkInterval: '1s',
    };
    this.agent = start([
      ...INTERLOCK,
      'agent',
      ...Object.entries(settings).map((it) => `--set=machine-agent.${it.join('=')}`),
    ]);
    this.agent.child.stderr.on('data', (chunk) => (this.logs += chunk));
  }

  async kill() {
    this.agent?.child.kill('SIGKILL');
    await this.agent?.ended;
  }

  /** Does `work` when the host has carried out the first such action, and the agent has yet to hear so. */
  once(pattern: RegExp, work: () => unknown) {
    return new Promise<void>((resolve, reject) => {
      this.after = async (action) => {
        if (!pattern.test(action)) return;
        this.after = () => undefined;
        await Promise.resolve()
          .then(work)
          .then(() => resolve(), reject);
      };
    });
  }

  count(pattern: RegExp) {
    return this.actions.filter((action) => pattern.test(action)).length;
  }

  get journal() {
    return JSON.parse(readFileSync(join(stateFolderOf(this.root), 'journal.json'), 'utf8')).entry;
  }

  get stateFiles() {
    return readdirSync(stateFolderOf(this.root)).sort();
  }

  applied(slot) {
    return JSON.parse(readFileSync(pathsOf(this.root, slot).applied, 'utf8'));
  }

  /** Until it alone runs, with its kubelet, and nothing is left to do on the host. */
  serves(slot) {
    return eventually(() => {
      expect([this.running, this.isServing(slot), this.slots[slot].enabled]).toEqual([[slot], true, true]);
      expect(this.journal.down).toBe(false);
      expect(this.journal.stage).toMatch(/Steady|Succeeded|Failed/);
    }, 60_000);
  }

  becomes(status: object) {
    return this.fleet.becomes('Machine', this.name, Object.keys(status).length > 0 ? { status } : {});
  }

  /** Writes a version by hand and pins it. With a counter, asks for a repave too. */
  async pin(version: number, template: object | undefined, repaveCounter?: number) {
    if (template) await this.fleet.create('mcv', `${this.name}-v${version}`, { spec: { version, template } });
    const spec = { configurationRef: { name: this.name, version }, operations: { repaveCounter } };
    await this.fleet.patch('Machine', this.name, { spec });
  }

  async softReboot(spec: object = { operationKind: 'SoftReboot' }, metadata = {}) {
    const body = { spec: { machineRef: this.name, ...spec } };
    return (await this.fleet.create('mop', { name: freshName(), ...metadata }, body)).metadata.name;
  }

  /** A soft reboot to its end, which shows that the agent has dealt with all that came before. */
  async reboots() {
    await this.fleet.becomes('mop', await this.softReboot(), { status: { phase: 'Complete' } });
  }
}
