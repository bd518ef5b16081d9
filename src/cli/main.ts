import { Command, CommanderError } from 'commander';
import { SchemaError, messageOf } from '../table/problem.js';
import { addCodegen } from './codegen.js';
import { addDev } from './dev.js';
import { UsageError } from './options.js';
import { addRun } from './run.js';
import { addSynth } from './synth.js';

const program = new Command('interlock')
  .description('Kubernetes controllers written as transition tables.')
  .showHelpAfterError('(add --help for usage)')
  .exitOverride();
for (const add of [addCodegen, addSynth, addRun, addDev]) add(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(error instanceof SchemaError ? error.message : `interlock: ${messageOf(error)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
