import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError } from 'commander';
import { PACKAGE_ROOT } from '../runtime/loadProject.js';
import { SchemaError, messageOf } from '../table/problem.js';
import { addCheck } from './check.js';
import { addCodegen } from './codegen.js';
import { addDev } from './dev.js';
import { addDoctor } from './doctor.js';
import { addExplain } from './explain.js';
import { UsageError } from './options.js';
import { addRun } from './run.js';
import { addSynth } from './synth.js';
import { addVerify } from './verify.js';

const program = new Command('interlock')
  .description('Kubernetes controllers written as transition tables.')
  .version((JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as { version: string }).version)
  .showHelpAfterError('(add --help for usage)')
  .exitOverride();
for (const add of [addCheck, addVerify, addExplain, addCodegen, addSynth, addRun, addDev, addDoctor]) add(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(error instanceof SchemaError ? error.message : `interlock: ${messageOf(error)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
