// kube-interlock/runtime: `interlock run`, inside a program of your own. Anything added here is kept in every later release.
import { Command } from 'commander';
import { type RunFlags, addRunFlags } from './flags/run.js';
import { runControllers } from './runControllers.js';

export interface RunOptions {
  /** The folder that holds `schema/` and `dist/lib/`. */
  project: string;
  /** Ends the run, once the passes under way have ended. */
  signal: AbortSignal;
  /** Any other flags of `interlock run`, such as `--leader-elect` or `--set=a.b=c`. */
  flags?: readonly string[];
}

/** Runs a project's controllers until the signal. Rejects if they cannot start, the Lease is lost, or the admission thread dies. */
export async function run({ project, signal, flags = [] }: RunOptions): Promise<void> {
  const command = addRunFlags(new Command('run').exitOverride().configureOutput({ writeErr: () => undefined }));
  command.parse([`--project=${project}`, ...flags], { from: 'user' });
  await runControllers(command.opts<RunFlags>(), signal);
}
