import type { Command } from 'commander';
import { type RunFlags, addRunFlags } from '../api/flags/run.js';
import { runControllers } from '../api/runControllers.js';
import { stopSignal } from './stopSignal.js';

export function addRun(program: Command): void {
  const command = program.command('run').description('Run the controllers against a cluster.');
  addRunFlags(command).action((flags: RunFlags) => runControllers(flags, stopSignal()));
}
