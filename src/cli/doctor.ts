import { type Command, Option } from 'commander';
import type { KubeconfigFlags } from '../kube/config/kubeconfig.js';
import { runFlagsFor } from '../dev/workspace.js';
import { KubeClient } from '../kube/KubeClient.js';
import type { Diagnosis } from '../runtime/effects/implementation.js';
import { loadProject } from '../project/loadProject.js';
import type { ConfigurationFlags } from '../project/configuration.js';
import { addConfigurationFlags } from '../api/flags/configuration.js';
import { loadControllers } from '../project/loadControllers.js';
import { loadInstallation } from '../synth/loadInstallation.js';
import { chosenControllers } from '../project/lookUp.js';
import { commaList, contextOption, kubeconfigOption, projectOption } from '../api/flags/options.js';
import { withDevFlags } from './withDevFlags.js';
import { configOption, type Format, formatOption } from './options.js';

interface DoctorFlags extends ConfigurationFlags, KubeconfigFlags {
  project: string;
  config?: string;
  install?: true;
  uninstall?: true;
  format: Format;
}

export function addDoctor(program: Command): void {
  const description =
    'Check an installation: permissions, guards, outside systems, clashes and unfinished work. Exits 1 on an error.';
  addConfigurationFlags(program.command('doctor').description(description))
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .addOption(
      new Option('--install', 'before an apply: check only for what it would lack or strand').conflicts('uninstall'),
    )
    .option('--uninstall', 'also exit 1 on unfinished work')
    .addOption(configOption())
    .addOption(formatOption())
    .addOption(projectOption())
    .action(examine);
}

async function findingsFor(given: DoctorFlags): Promise<Diagnosis[]> {
  const project = loadProject(given.project);
  const installation = loadInstallation(project, given.project, given.config);
  // `interlock dev` installs the controllers that it runs, whatever the project's file says.
  const [inDev] = runFlagsFor(given)('--controllers');
  if (inDev && !given.config) installation.controllers = chosenControllers(project, commaList(inDev));
  const flags = withDevFlags(given);
  const set = [...Object.entries(installation.settings).map((entry) => entry.join('=')), ...(flags.set ?? [])];
  const controllers = await loadControllers(project, installation.controllers, { ...flags, set });
  const { doctor, preflight } = await import('../doctor/doctor.js');
  const client = await KubeClient.fromKubeconfig(given.kubeconfig, { context: given.context });
  try {
    if (given.install) return await preflight(client, project, installation);
    return await doctor(client, { project, installation, inPods: inDev === undefined }, controllers);
  } finally {
    client.close();
  }
}

function verdictOf(has: (level: Diagnosis['level']) => boolean, { install }: DoctorFlags): string {
  if (install) return has('error') ? 'Do not apply the manifests yet.' : 'The manifests can be applied.';
  if (has('unfinished')) return 'An uninstall is not safe yet.';
  return has('error')
    ? 'With errors, it is not known whether an uninstall is safe.'
    : 'An uninstall would strand nothing.';
}

async function examine(given: DoctorFlags): Promise<void> {
  const findings = await findingsFor(given);
  const has = (wanted: Diagnosis['level']): boolean => findings.some(({ level }) => level === wanted);
  const lines = [...findings.map(({ level, message }) => `${level.padEnd(10)}  ${message}`), '', verdictOf(has, given)];
  console.log(given.format === 'json' ? JSON.stringify({ findings }, null, 2) : lines.join('\n'));
  if (has('error') || (given.uninstall && has('unfinished'))) process.exitCode = 1;
}
