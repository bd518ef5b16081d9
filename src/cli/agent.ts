import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import type { KubeconfigFlags } from '../kube/config/kubeconfig.js';
import { endpointWithToken } from '../kube/Endpoint.js';
import { KubeClient } from '../kube/KubeClient.js';
import { Effects } from '../runtime/effects/Effects.js';
import type { Identified } from '../runtime/effects/implementation.js';
import { PACKAGE_ROOT, loadProject } from '../project/loadProject.js';
import { createLogger } from '../runtime/observability/log.js';
import type { LoadedController } from '../runtime/RunningController.js';
import { systemdUnitOf } from '../synth/systemdUnit.js';
import { withIdentity } from '../table/agent.js';
import type { Controller, Project } from '../table/model.js';
import type { ConfigurationFlags } from '../project/configuration.js';
import { loadControllers } from '../project/loadControllers.js';
import { setOption } from '../api/flags/configuration.js';
import { UsageError } from '../project/UsageError.js';
import { contextOption, kubeconfigOption, projectOption } from '../api/flags/options.js';
import { lookUp } from '../project/lookUp.js';
import { type StatusFlags, addressOption, logLevelOption, unlessOff } from '../api/flags/status.js';
import { stopSignal } from './stopSignal.js';

interface AgentFlags extends ConfigurationFlags, KubeconfigFlags, StatusFlags {
  project: string;
  printUnit?: true;
}

export function addAgent(program: Command): void {
  program
    .command('agent')
    .description("Run a controller's agent on this host. Run one for each host, as a systemd service.")
    .argument('[name]', "(default: the project's only agent)")
    .addOption(
      kubeconfigOption('(default: what the agent finds on the host, or else as for "run")').argParser((file) =>
        resolve(file),
      ),
    )
    .addOption(contextOption())
    .addOption(setOption())
    .option('--print-unit', 'print a systemd unit that runs the agent with these flags, and exit')
    .addOption(addressOption('metrics', '/metrics'))
    .addOption(addressOption('health-probe', '/healthz and /readyz'))
    .addOption(logLevelOption())
    .addOption(projectOption())
    .action(runAgent);
}

function chosenAgent(project: Project, name: string | undefined): Controller {
  const agents = new Map([...project.controllers].filter(([, { agent }]) => agent));
  const [only, second] = agents.values();
  if (!only) throw new UsageError('this project has no Controller with "agent"');
  if (second && name === undefined) throw new UsageError(`name one of the agents: ${[...agents.keys()].join(', ')}`);
  return name === undefined ? only : lookUp('agent', name, agents);
}

/** The same command, from any folder. */
function commandLineOf(name: string, flags: AgentFlags): string[] {
  const addresses = { metrics: flags.metricsBindAddress, 'health-probe': flags.healthProbeBindAddress };
  return [
    ...[process.execPath, join(PACKAGE_ROOT, 'bin', 'interlock.js'), 'agent', name, `--project=${flags.project}`],
    ...(flags.kubeconfig ? [`--kubeconfig=${flags.kubeconfig}`] : []),
    ...(flags.context ? [`--context=${flags.context}`] : []),
    ...(flags.set ?? []).map((assignment) => `--set=${assignment}`),
    ...Object.entries(addresses).flatMap(([what, address]) =>
      address === 'off' ? [] : [`--${what}-bind-address=${address.host ?? ''}:${address.port}`],
    ),
    `--log-level=${flags.logLevel}`,
  ];
}

async function identify({ controller, start, settings }: LoadedController): Promise<Identified> {
  const effects = new Effects(controller, start, settings, createLogger('silent'));
  const found = (await effects.identify().finally(() => effects.stop())) ?? { identity: {} };
  const missing = Object.keys(controller.agent?.identity ?? {}).find((name) => !found.identity[name]);
  if (missing) throw new Error(`the "identify" of ${controller.name} gave no ${missing}`);
  return found;
}

async function runAgent(name: string | undefined, flags: AgentFlags): Promise<void> {
  const project = loadProject(flags.project);
  const controller = chosenAgent(project, name);
  const [loaded] = (await loadControllers(project, [controller], flags)) as [LoadedController];
  if (flags.printUnit)
    return void process.stdout.write(systemdUnitOf(controller.name, commandLineOf(controller.name, flags)));
  const signal = stopSignal();
  const { identity, cluster } = await identify(loaded);
  const { Runtime } = await import('../runtime/Runtime.js');
  const client =
    cluster && !flags.kubeconfig && !flags.context
      ? new KubeClient(endpointWithToken(cluster))
      : await KubeClient.fromKubeconfig(flags.kubeconfig, { context: flags.context, podFirst: true });
  try {
    await new Runtime({
      client,
      controllers: [{ ...loaded, controller: withIdentity(controller, identity) }],
      featureGates: new Map(),
      admissionPolicies: true,
      workers: 1,
      log: createLogger(flags.logLevel),
      healthAddress: unlessOff(flags.healthProbeBindAddress),
      metricsAddress: unlessOff(flags.metricsBindAddress),
    }).run(signal);
  } finally {
    client.close();
  }
}
