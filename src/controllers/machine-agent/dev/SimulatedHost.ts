import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { CommandResult } from '../commands.js';
import { SLOTS, type Slot, pathsOf, unitOf } from '../layout.js';
import { binaryPathOf } from '../settingsFiles.js';
import { LoopbackServer } from 'kube-interlock/dev';

interface SimulatedSlot {
  enabled: boolean;
  /** Empty while it does not run. */
  invocationID: string;
  /** The services inside that are enabled, and those that have been started. */
  wanted: Set<string>;
  started: Set<string>;
}

function said(stdout: string = '', ok: boolean = true): CommandResult {
  return { ok, stdout: `${stdout}\n`, stderr: '' };
}

function refused(stderr: string): CommandResult {
  return { ok: false, stdout: '', stderr };
}

function stopped(): SimulatedSlot {
  return { enabled: false, invocationID: '', wanted: new Set(), started: new Set() };
}

/** A stand-in for the systemd of a host whose files are under `root`. A kubelet whose file says `exit 1` never turns active. */
export class SimulatedHost extends LoopbackServer {
  readonly slots: Record<Slot, SimulatedSlot> = { kube1: stopped(), kube2: stopped() };
  /** Called whenever a kubelet starts. */
  onKubelet: (slot: Slot) => Promise<void> = () => Promise.resolve();

  constructor(readonly root: string) {
    super(async (request) => ({ body: JSON.stringify(await this.run((await json(request)) as string[])) }));
  }

  get running(): Slot[] {
    return SLOTS.filter((slot) => this.slots[slot].invocationID);
  }

  isServing(slot: Slot): boolean {
    const kubelet = join(pathsOf(this.root, slot).rootfs, binaryPathOf('kubelet'));
    return this.slots[slot].started.has('kubelet.service') && !readFileSync(kubelet, 'utf8').includes('exit 1');
  }

  async run(argv: readonly string[]): Promise<CommandResult> {
    const line = argv.join(' ');
    if (/^(sync --file-system |systemctl daemon-reload$)/.test(line)) return said();
    const slot = SLOTS.find((name) => line.includes(name));
    if (!slot) return refused(`the simulated host does not know: ${line}`);
    if (argv[0] === 'systemd-run') return this.#inside(slot, argv.slice(4));
    if (
      /^machinectl (enable|disable|start|remove)|^systemctl restart/.test(line) &&
      !existsSync(pathsOf(this.root, slot).rootfs)
    )
      return refused(`Machine image '${slot}' does not exist.`);
    const state = this.slots[slot];
    switch (line.replace(unitOf(slot), 'UNIT').replace(slot, 'SLOT')) {
      case 'systemctl show -p Job --value UNIT':
      case 'systemctl reset-failed UNIT':
        return said();
      case 'systemctl show -p InvocationID --value UNIT':
        return said(state.invocationID);
      case 'systemctl show -p ActiveState --value UNIT':
        return said(state.invocationID ? 'active' : 'inactive');
      case 'systemctl is-enabled UNIT':
        return said(state.enabled ? 'enabled' : 'disabled', state.enabled);
      case 'machinectl show SLOT':
        return state.invocationID ? said(`Name=${slot}`) : refused(`No machine '${slot}' known`);
      case 'machinectl enable SLOT':
      case 'machinectl disable SLOT':
      case 'systemctl disable UNIT':
        state.enabled = argv[1] === 'enable';
        return said();
      case 'machinectl start SLOT':
        return state.invocationID ? said() : this.#boot(slot);
      case 'systemctl restart UNIT':
        return this.#boot(slot);
      case 'systemctl stop UNIT':
      case 'machinectl terminate SLOT':
        Object.assign(state, { invocationID: '', started: new Set() });
        return said();
      case 'machinectl remove SLOT':
        if (state.invocationID) return refused('Could not remove image: Device or resource busy');
        rmSync(pathsOf(this.root, slot).rootfs, { recursive: true });
        state.wanted.clear();
        return said();
      default:
        return refused(`the simulated host does not know: ${line}`);
    }
  }

  async #boot(slot: Slot): Promise<CommandResult> {
    Object.assign(this.slots[slot], { invocationID: randomBytes(16).toString('hex'), started: new Set() });
    for (const service of this.slots[slot].wanted) await this.#startService(slot, service);
    return said();
  }

  async #startService(slot: Slot, service: string): Promise<void> {
    this.slots[slot].started.add(service);
    if (service === 'kubelet.service' && this.isServing(slot)) await this.onKubelet(slot);
  }

  async #inside(slot: Slot, argv: readonly string[]): Promise<CommandResult> {
    const { invocationID, wanted, started } = this.slots[slot];
    const [verb, service = ''] = [argv[1], argv.at(-1)];
    if (!invocationID) return refused('Failed to connect to bus: Host is down');
    if (verb === 'is-active') return this.isServing(slot) ? said('active') : said('activating', false);
    if (verb === 'stop') started.delete(service);
    if (verb === 'enable') wanted.add(service);
    if (verb === 'restart' || (verb === 'enable' && !started.has(service))) await this.#startService(slot, service);
    return said();
  }
}
