import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname } from 'node:path';
import type { EffectContext, Identified, Logger } from 'kube-interlock';
import type {
  MachineAgentSettings,
  SlotsActiveOutput,
  SlotsBuildInput,
  SlotsDiffersInput,
  SlotsEffects,
  SlotsHostsOutput,
} from '../../../generated/controllers/machine-agent.js';
import { AppliedFiles } from './AppliedFiles.js';
import { buildSlot } from './buildSlot.js';
import type { Commands } from './commands.js';
import { type Configuration, checkSpec, isSameNode, nodeNameFormat, overlaid, specOf } from './configuration.js';
import { Container } from './Container.js';
import { removeDurably, syncFolderOf } from './durableFiles.js';
import { RootFolder } from './image/RootFolder.js';
import type { Journal } from './Journal.js';
import { type Slot, pathsOf } from './layout.js';

const KUBELET_ENABLING = '/etc/systemd/system/multi-user.target.wants/kubelet.service';

type OnSlot = { slot: Slot };

export interface Host {
  root: string;
  commands: Commands;
  journal: Journal;
  settings: MachineAgentSettings;
  log: Logger;
}

function nodeNameOf({ NodeName }: Configuration): string {
  const name = NodeName || hostname().trim().toLowerCase();
  if (nodeNameFormat.safeParse(name).success) return name;
  throw new Error(`the host's name ${name} cannot be that of a Node; set NodeName in the applied configuration`);
}

/** Nothing is remembered between calls: each looks the active slot up. */
export class Slots implements SlotsEffects {
  readonly #host: Host;
  readonly #files: AppliedFiles;

  constructor(host: Host) {
    this.#host = host;
    this.#files = new AppliedFiles(host.root, host.log);
  }

  async identify(): Promise<Identified<{ machineName: string; nodeName: string }>> {
    const { applied } = await this.#lookUp();
    const identity = { machineName: applied.MachineName, nodeName: nodeNameOf(applied) };
    return { identity, cluster: specOf(applied).cluster };
  }

  async hosts(): Promise<SlotsHostsOutput> {
    const [id] = specOf((await this.#lookUp()).applied).cluster.token.split('.');
    return [{ tokenSecret: `bootstrap-token-${id}` }];
  }

  async active(_: object, context: EffectContext): Promise<SlotsActiveOutput> {
    const { slot, built } = await this.#lookUp();
    const invocationID = await (await this.#container(slot, context)).invocationID();
    return { slot, spare: slot === 'kube1' ? 'kube2' : 'kube1', built, invocationID };
  }

  async differs({ version }: SlotsDiffersInput): Promise<boolean> {
    const { applied, built } = await this.#lookUp();
    return !built || !isSameNode(applied, overlaid(applied, version));
  }

  async build({ slot, version }: SlotsBuildInput, context: EffectContext): Promise<void> {
    const { root, settings } = this.#host;
    const wanted = overlaid((await this.#lookUp()).applied, version);
    const spec = specOf(wanted);
    checkSpec(spec);
    await this.remove({ slot }, context);
    await buildSlot({ root, slot, spec, settings, nodeName: nodeNameOf(wanted), signal: context.signal });
    await this.#files.stage(slot, wanted);
    await (await this.#container(slot, context)).takeIn(pathsOf(root, slot).rootfs);
  }

  async quiesce({ slot }: OnSlot, context: EffectContext): Promise<void> {
    await (await this.#container(slot, context)).quiesce();
  }

  async stop({ slot }: OnSlot, context: EffectContext): Promise<void> {
    await (await this.#container(slot, context)).stop();
    await this.#keepEnabling(slot);
  }

  async start({ slot }: OnSlot, context: EffectContext): Promise<void> {
    await (await this.#container(slot, context)).start();
    await this.#keepEnabling(slot);
  }

  async restart({ slot }: OnSlot, context: EffectContext): Promise<void> {
    await (await this.#container(slot, context)).restart();
  }

  async bringUp({ slot }: OnSlot, context: EffectContext): Promise<void> {
    await (await this.#container(slot, context)).bringUp();
    await syncFolderOf(await new RootFolder(pathsOf(this.#host.root, slot).rootfs).locate(KUBELET_ENABLING));
  }

  async restartKubelet({ slot }: OnSlot, context: EffectContext): Promise<void> {
    await (await this.#container(slot, context)).restartKubelet();
  }

  adopt({ slot }: OnSlot): Promise<void> {
    return this.#files.adopt(slot);
  }

  async remove({ slot }: OnSlot, context: EffectContext): Promise<void> {
    const container = await this.#container(slot, context);
    if (await container.isRunning()) throw new Error(`${slot} runs, though it is not the active slot; stop it`);
    const { nspawn, dropIns, rootfs, downloads } = pathsOf(this.#host.root, slot);
    for (const path of [nspawn, dropIns, downloads]) await removeDurably(path);
    if (existsSync(rootfs)) await container.tryToRemoveImage();
    await removeDurably(rootfs);
    await this.#files.remove(slot);
  }

  // If a loss of power kept the journal and undid this link, the wrong slot would start with the host.
  async #keepEnabling(slot: Slot): Promise<void> {
    const { enabling } = pathsOf(this.#host.root, slot);
    for (const path of [enabling, dirname(enabling)]) await syncFolderOf(path);
  }

  async #lookUp(): Promise<{ slot: Slot; applied: Configuration; built: boolean }> {
    const slot = this.#files.activeSlot(await this.#host.journal.read());
    return { slot, applied: await this.#files.read(slot), built: existsSync(pathsOf(this.#host.root, slot).rootfs) };
  }

  async #container(slot: Slot, { signal }: EffectContext): Promise<Container> {
    const container = new Container(slot, this.#host.commands, signal, this.#host.log);
    await container.awaitJob();
    return container;
  }
}
