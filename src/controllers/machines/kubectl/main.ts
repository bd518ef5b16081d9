import { Command, CommanderError } from 'commander';
import { messageOf } from './Api.js';
import { addConfigCommands } from './config.js';
import { addMachineCommands } from './machine.js';
import { parseFormat } from './output.js';

const program = new Command('kubectl unbounded')
  .description('Operate Machines and their configurations.')
  .option('--kubeconfig <file>', '(default: $KUBECONFIG or ~/.kube/config)')
  .option('--context <name>', 'of the kubeconfig')
  .option('-o, --output <format>', 'as for kubectl get', (text) => parseFormat(text.replace(/^=/, '')))
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();
addMachineCommands(program.command('machine').description('Reboot or repave a Machine.'));
addConfigCommands(program.command('config').description('Create, show and assign configurations.'));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`error: ${messageOf(error)}`);
  process.exitCode = error instanceof CommanderError ? error.exitCode && 2 : 1;
}
// A watch may still be open, or about to be. Output to a pipe is written first.
process.stdout.write('', () => process.exit());
