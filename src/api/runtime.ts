// kube-interlock/runtime: `interlock run`, inside a program of your own. Anything added here is kept in every later release.
import { Command } from 'commander';
import { addRun } from '../cli/run.js';

export interface RunOptions {
  /** The folder that holds `schema/` and `dist/lib/`. */
  project: string;
  /** Ends the run, once the passes under way have ended. */
  signal: AbortSignal;
  /** Any other flags of `interlock run`, such as `--leader-elect` or `--set=a.b=c`. */
  flags?: readonly string[];
}

/** Runs a project's controllers until the signal. Rejects if they cannot start, or the Lease is lost. */
export async function run({ project, signal, flags = [] }: RunOptions): Promise<void> {
  const program = new Command().exitOverride().configureOutput({ writeErr: () => undefined });
  addRun(program, () => signal);
  await program.parseAsync(['run', `--project=${project}`, ...flags], { from: 'user' });
}
