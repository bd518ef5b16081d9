import { Command, CommanderError } from 'commander';
import { own } from '../object/json.js';
import { ownPackage } from '../project/loadProject.js';
import { SchemaError } from '../source/problem.js';
import { messageOf } from '../text/messageOf.js';
import { UsageError } from '../project/UsageError.js';
import { projectOption } from '../api/flags/options.js';

/** In the order of the help. Each is loaded only if it is asked for, as `run` would carry the others for life. */
const BUILT_IN: Record<string, () => Promise<(program: Command) => void>> = {
  init: async () => (await import('./init.js')).addInit,
  import: async () => (await import('./import.js')).addImport,
  dev: async () => (await import('./dev.js')).addDev,
  check: async () => (await import('./check.js')).addCheck,
  test: async () => (await import('./test.js')).addTest,
  verify: async () => (await import('./verify.js')).addVerify,
  diff: async () => (await import('./diff.js')).addDiff,
  admit: async () => (await import('./admit.js')).addAdmit,
  explain: async () => (await import('./explain.js')).addExplain,
  ui: async () => (await import('./ui.js')).addUi,
  audit: async () => (await import('./audit.js')).addAudit,
  codegen: async () => (await import('./codegen.js')).addCodegen,
  build: async () => (await import('./build.js')).addBuild,
  synth: async () => (await import('./synth.js')).addSynth,
  run: async () => (await import('./run.js')).addRun,
  agent: async () => (await import('./agent.js')).addAgent,
  doctor: async () => (await import('./doctor.js')).addDoctor,
  migrate: async () => (await import('./migrate.js')).addMigrate,
  lsp: async () => (await import('./lsp.js')).addLsp,
};

const program = new Command('interlock')
  .description('Kubernetes controllers written as transition tables.')
  .version(ownPackage().version)
  .showHelpAfterError('(add --help for usage)')
  .exitOverride();

/** Compiling the project takes time, so a built-in command does without. A faulty project does not stop the help. */
async function addCommands([first = '--help']: string[]): Promise<void> {
  if (['-V', '--version'].includes(first)) return;
  const named = own(BUILT_IN, first);
  for (const load of named ? [named] : Object.values(BUILT_IN)) (await load())(program);
  if (named) return;
  const { addDeclaredCommands } = await import('./declaredCommands.js');
  const early = new Command().addOption(projectOption()).exitOverride();
  early.parseOptions(process.argv.slice(2));
  try {
    addDeclaredCommands(program, early.opts<{ project: string }>().project);
  } catch (error) {
    if (!first.startsWith('-') && first !== 'help') throw error;
  }
}

// A reader such as `head` may stop early, which does not change the verdict.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await addCommands(process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    console.error(error instanceof SchemaError ? error.message : `interlock: ${messageOf(error)}`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
