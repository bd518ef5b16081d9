import type { CommandResult, Commands } from './commands.js';
import type { Logger } from 'kube-interlock';
import { type Slot, unitOf } from './layout.js';

type Patience = [everySeconds: number, forSeconds: number];

const STEADY_LOOKS = 6;

/** One slot as systemd sees it, for the length of one call. */
export class Container {
  readonly #slot: Slot;
  readonly #unit: string;
  readonly #commands: Commands;
  readonly #signal: AbortSignal;
  readonly #log: Logger;

  constructor(slot: Slot, commands: Commands, signal: AbortSignal, log: Logger) {
    this.#slot = slot;
    this.#unit = unitOf(slot);
    this.#commands = commands;
    this.#signal = signal;
    this.#log = log;
  }

  /** A job outlives the command that asked for it, and until it ends the unit shows its old state. */
  async awaitJob(): Promise<void> {
    if (!(await this.#poll([0.5, 300], async () => (await this.#property('Job')) === '')))
      throw new Error(`systemd has had a job for ${this.#unit} for 5 minutes`);
  }

  invocationID(): Promise<string> {
    return this.#property('InvocationID');
  }

  async isRunning(): Promise<boolean> {
    return !['inactive', 'failed'].includes(await this.#property('ActiveState')) || (await this.#isRegistered());
  }

  async quiesce(): Promise<void> {
    for (const service of ['kubelet.service', 'containerd.service']) {
      const { ok, stderr } = await this.#run(this.#inside('systemctl', 'stop', service));
      if (!ok) this.#log.warn({ slot: this.#slot, service, error: stderr.trim() }, 'cannot stop the service; going on');
    }
  }

  async stop(): Promise<void> {
    const gone = async (): Promise<boolean> => !(await this.isRunning());
    // Machinectl refuses a slot that has no root filesystem, such as the first of a new host.
    if (!(await this.#run(['machinectl', 'disable', this.#slot])).ok)
      await this.#must(['systemctl', 'disable', this.#unit]);
    if (await gone()) return;
    await this.#run(['systemctl', 'stop', this.#unit]);
    if (await this.#poll([1, 30], gone)) return;
    await this.#run(['machinectl', 'terminate', this.#slot]);
    if (!(await this.#poll([1, 15], gone))) throw new Error(`${this.#slot} does not stop, even when it is terminated`);
  }

  async start(): Promise<void> {
    if (!(await this.#run(['systemctl', 'is-enabled', this.#unit])).ok)
      await this.#must(['machinectl', 'enable', this.#slot]);
    if ((await this.#run(['machinectl', 'start', this.#slot])).ok) return;
    // Machined may hold on to a machine that has died. Often only the unit's log says that it "already exists".
    await this.#run(['systemctl', 'reset-failed', this.#unit]);
    await this.#run(['machinectl', 'terminate', this.#slot]);
    await this.#poll([1, 15], async () => !(await this.#isRegistered()));
    await this.#must(['machinectl', 'start', this.#slot]);
  }

  async restart(): Promise<void> {
    await this.#must(['systemctl', 'restart', this.#unit]);
  }

  async bringUp(): Promise<void> {
    if (!(await this.#poll([0.5, 30], async () => (await this.#run(this.#inside('/bin/true'))).ok)))
      throw new Error(`${this.#slot} takes no commands after 30 s; its image needs systemd and dbus`);
    for (const service of ['containerd.service', 'kubelet.service'])
      await this.#must(this.#inside('systemctl', 'enable', '--now', service));
    await this.#awaitKubelet();
  }

  async restartKubelet(): Promise<void> {
    await this.#must(this.#inside('systemctl', 'restart', 'kubelet.service'));
    await this.#awaitKubelet();
  }

  /** Just after a stop the image is still busy. */
  async tryToRemoveImage(): Promise<void> {
    await this.#poll([2, 60], async () => (await this.#run(['machinectl', 'remove', this.#slot])).ok);
  }

  /** Makes the files under this folder outlast a loss of power, and has systemd read its own. */
  async takeIn(folder: string): Promise<void> {
    await this.#must(['sync', '--file-system', folder]);
    await this.#must(['systemctl', 'daemon-reload']);
  }

  // A kubelet can run for some seconds before it exits. Its unit then rests for 10 s, which no look can miss.
  async #awaitKubelet(): Promise<void> {
    const states: string[] = [];
    const isSteady = async (): Promise<boolean> => {
      states.unshift((await this.#run(this.#inside('systemctl', 'is-active', 'kubelet.service'))).stdout.trim());
      return states.length >= STEADY_LOOKS && states.slice(0, STEADY_LOOKS).every((state) => state === 'active');
    };
    if (!(await this.#poll([2, 60], isSteady)))
      throw new Error(
        `the kubelet of ${this.#slot} does not stay active within 60 s (it is ${states[0] || 'out of reach'})`,
      );
  }

  async #isRegistered(): Promise<boolean> {
    return (await this.#run(['machinectl', 'show', this.#slot])).ok;
  }

  #property(name: string): Promise<string> {
    return this.#must(['systemctl', 'show', '-p', name, '--value', this.#unit]);
  }

  #inside(...argv: string[]): string[] {
    return ['systemd-run', `--machine=${this.#slot}`, '--pipe', '--wait', ...argv];
  }

  #run(argv: readonly string[]): Promise<CommandResult> {
    this.#log.debug({ argv }, 'command');
    return this.#commands.run(argv, this.#signal);
  }

  async #must(argv: readonly string[]): Promise<string> {
    const { ok, stdout, stderr } = await this.#run(argv);
    if (!ok) throw new Error(`${argv.join(' ')}: ${stderr.trim().slice(0, 1000) || 'it failed'}`);
    return stdout.trim();
  }

  async #poll([everySeconds, forSeconds]: Patience, holds: () => Promise<boolean>): Promise<boolean> {
    const end = performance.now() + forSeconds * 1000;
    for (let waited = 0; !(await holds()); waited += everySeconds) {
      if (waited >= forSeconds || performance.now() > end) return false;
      await this.#commands.pause(everySeconds * 1000, this.#signal);
    }
    return true;
  }
}
