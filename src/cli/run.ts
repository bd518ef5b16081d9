import { type Command, InvalidArgumentError, Option } from 'commander';
import { KubeClient } from '../kube/KubeClient.js';
import type { Address } from '../runtime/listen.js';
import { loadProject } from '../runtime/loadProject.js';
import { LOG_LEVELS, type LogLevel, createLogger } from '../runtime/log.js';
import {
  type ConfigurationFlags,
  addConfigurationFlags,
  fixedGates,
  loadControllers,
  parseAddress,
} from './configuration.js';
import { chosenControllers, controllersOption, projectOption, stopSignal } from './options.js';

interface RunFlags extends ConfigurationFlags {
  project: string;
  controllers?: string[];
  kubeconfig?: string;
  workers: number;
  logLevel: LogLevel;
  webhookCertDir: string;
  webhookBindAddress: Address | 'off';
  metricsBindAddress: Address | 'off';
  healthProbeBindAddress: Address | 'off';
}

function addressOption(name: string, what: string, port: number): Option {
  return new Option(`--${name}-bind-address <host:port>`, `where to serve ${what}; 0 for nowhere`)
    .default({ host: undefined, port }, `:${port}`)
    .argParser(parseAddress);
}

function parseWorkers(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 9999.');
  return Number(text);
}

export function addRun(program: Command): void {
  addConfigurationFlags(program.command('run').description('Run the controllers against a cluster.'))
    .addOption(controllersOption())
    .option('--kubeconfig <file>', "(default: $KUBECONFIG, the pod's service account, or ~/.kube/config)")
    .option('--workers <count>', 'objects that each table works on at once', parseWorkers, 10)
    .option('--webhook-cert-dir <dir>', 'holds tls.crt and tls.key', '/etc/interlock/webhook')
    .addOption(addressOption('webhook', 'admission', 9443))
    .addOption(addressOption('metrics', '/metrics', 8080))
    .addOption(addressOption('health-probe', '/healthz and /readyz', 8081))
    .addOption(
      new Option('--log-level <level>', 'logs are JSON lines on standard error').choices(LOG_LEVELS).default('info'),
    )
    .addOption(projectOption())
    .action(run);
}

async function run(flags: RunFlags): Promise<void> {
  const signal = stopSignal();
  const project = loadProject(flags.project);
  const featureGates = fixedGates(project, flags);
  const controllers = await loadControllers(project, chosenControllers(project, flags.controllers), flags);
  const { Runtime } = await import('../runtime/Runtime.js');
  const client = await KubeClient.fromKubeconfig(flags.kubeconfig);
  const unlessOff = (address: Address | 'off'): Address | undefined => (address === 'off' ? undefined : address);
  const webhookAddress = unlessOff(flags.webhookBindAddress);
  try {
    await new Runtime({
      ...{ client, controllers, featureGates, workers: flags.workers, log: createLogger(flags.logLevel) },
      webhook: webhookAddress && { address: webhookAddress, certDir: flags.webhookCertDir },
      healthAddress: unlessOff(flags.healthProbeBindAddress),
      metricsAddress: unlessOff(flags.metricsBindAddress),
    }).run(signal);
  } finally {
    client.close();
  }
}
