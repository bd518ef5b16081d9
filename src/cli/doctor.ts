import type { Command } from 'commander';
import type { KubeconfigFlags } from '../kube/config/kubeconfig.js';
import { KubeClient } from '../kube/KubeClient.js';
import { loadProject } from '../runtime/loadProject.js';
import { type ConfigurationFlags, addConfigurationFlags, loadControllers, withDevFlags } from './configuration.js';
import { configOption, loadInstallation } from './installation.js';
import { type Format, contextOption, formatOption, kubeconfigOption, projectOption } from './options.js';

interface DoctorFlags extends ConfigurationFlags, KubeconfigFlags {
  project: string;
  config?: string;
  uninstall?: true;
  format: Format;
}

export function addDoctor(program: Command): void {
  const description =
    'Check an installation: permissions, the webhook, outside systems, clashes and unfinished work. Exits 1 on an error.';
  addConfigurationFlags(program.command('doctor').description(description))
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .option('--uninstall', 'also exit 1 on unfinished work')
    .addOption(configOption())
    .addOption(formatOption())
    .addOption(projectOption())
    .action(examine);
}

async function examine(given: DoctorFlags): Promise<void> {
  const project = loadProject(given.project);
  const installation = loadInstallation(project, given.project, given.config);
  const flags = withDevFlags(given);
  const set = [...Object.entries(installation.settings).map((entry) => entry.join('=')), ...(flags.set ?? [])];
  const controllers = await loadControllers(project, installation.controllers, { ...flags, set });
  const { doctor } = await import('../doctor/doctor.js');
  const client = await KubeClient.fromKubeconfig(given.kubeconfig, { context: given.context });
  const findings = await doctor(client, installation, controllers).finally(() => client.close());
  const has = (wanted: string): boolean => findings.some(({ level }) => level === wanted);
  const verdict = has('unfinished')
    ? 'An uninstall is not safe yet.'
    : has('error')
      ? 'With errors, it is not known whether an uninstall is safe.'
      : 'An uninstall would strand nothing.';
  const lines = findings.map(({ level, message }) => `${level.padEnd(10)}  ${message}`);
  console.log(given.format === 'json' ? JSON.stringify({ findings }, null, 2) : [...lines, '', verdict].join('\n'));
  if (has('error') || (given.uninstall && has('unfinished'))) process.exitCode = 1;
}
