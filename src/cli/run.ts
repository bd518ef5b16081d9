import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { KubeconfigFlags } from '../kube/config/kubeconfig.js';
import { KubeClient } from '../kube/KubeClient.js';
import type { LeaseOptions } from '../kube/Lease.js';
import { SharedCertificate, certificateFiles } from '../runtime/webhook/certificates.js';
import type { Address } from '../runtime/listen.js';
import { loadProject, loadToRun } from '../project/loadProject.js';
import { createLogger } from '../runtime/observability/log.js';
import { DEFAULT_NAME } from '../synth/installation.js';
import { parseDuration } from '../text/duration.js';
import {
  type ConfigurationFlags,
  FAKE_DIR,
  addConfigurationFlags,
  fakeOption,
  fixedGates,
  loadControllers,
} from './configuration.js';
import {
  UsageError,
  chosenControllers,
  contextOption,
  controllersOption,
  kubeconfigOption,
  projectOption,
  stopSignal,
} from './options.js';
import { type StatusFlags, addressOption, logLevelOption, unlessOff } from './statusOptions.js';

const MIN_CERT_LIFETIME_MS = 10_000;

interface RunFlags extends ConfigurationFlags, KubeconfigFlags, StatusFlags {
  project: string;
  controllers?: string[];
  workers: number;
  name: string;
  namespace?: string;
  dryRun?: true;
  admissionPolicies: boolean;
  leaderElect: boolean;
  leaderElectLeaseDuration: number;
  leaderElectRenewDeadline: number;
  leaderElectRetryPeriod: number;
  shutdownDelay: number;
  webhookCertDir?: string;
  webhookCertLifetime: number;
  webhookBindAddress: Address | 'off';
}

function parseWorkers(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 to 9999.');
  return Number(text);
}

function parseSwitch(text: string): boolean {
  if (text !== 'true' && text !== 'false') throw new InvalidArgumentError('Give true or false.');
  return text === 'true';
}

function durationOption(name: string, description: string, usual: string): Option {
  const parse = (text: string): number => {
    const ms = parseDuration(text, Infinity);
    if (ms === undefined) throw new InvalidArgumentError('Give a duration such as 500ms, 15s or 24h.');
    return ms;
  };
  return new Option(`--${name} <duration>`, description).default(parse(usual), usual).argParser(parse);
}

function leaseTimes(flags: RunFlags): Pick<LeaseOptions, 'durationMs' | 'renewDeadlineMs' | 'retryMs'> {
  const {
    leaderElectLeaseDuration: durationMs,
    leaderElectRenewDeadline: renewDeadlineMs,
    leaderElectRetryPeriod: retryMs,
  } = flags;
  if (durationMs > renewDeadlineMs && renewDeadlineMs > 1.2 * retryMs && retryMs > 0)
    return { durationMs, renewDeadlineMs, retryMs };
  throw new UsageError('the lease duration must exceed the renew deadline, and that 1.2 times the retry period');
}

export function addRun(program: Command, stopping: () => AbortSignal = stopSignal): void {
  addConfigurationFlags(program.command('run').description('Run the controllers against a cluster.'))
    .addOption(controllersOption())
    .addOption(kubeconfigOption("(default: $KUBECONFIG, the pod's service account, or ~/.kube/config)"))
    .addOption(contextOption())
    .option('--workers <count>', 'objects that each table works on at once', parseWorkers, 10)
    .option('--dry-run', 'log what would be done and change nothing; takes no Lease and serves no admission')
    .addOption(fakeOption())
    .option('--fake-dir <dir>', 'where the state of what is faked is kept', FAKE_DIR)
    .option('--name <name>', 'of the Lease and the webhook configuration', DEFAULT_NAME)
    .option(
      '--namespace <namespace>',
      "of the Lease and the certificate's Secret (default: the pod's or the context's)",
    )
    .option('--admission-policies <true|false>', 'false: serve every guard as a webhook', parseSwitch, true)
    .addOption(
      new Option('--leader-elect [true|false]', 'act only while holding the Lease')
        .default(false)
        .preset('true')
        .argParser(parseSwitch),
    )
    .addOption(durationOption('leader-elect-lease-duration', 'how long others wait for a silent leader', '15s'))
    .addOption(durationOption('leader-elect-renew-deadline', 'how long a leader goes on without a renewal', '10s'))
    .addOption(durationOption('leader-elect-retry-period', 'the time between renewals', '2s'))
    .addOption(durationOption('shutdown-delay', 'how long to go on serving admission after SIGTERM', '0s'))
    .option(
      '--webhook-cert-dir <dir>',
      'holds tls.crt and tls.key (default: issue a certificate and share it through a Secret)',
    )
    .addOption(durationOption('webhook-cert-lifetime', 'of a certificate that we issue', '8760h'))
    .addOption(addressOption('webhook', 'admission', 9443))
    .addOption(addressOption('metrics', '/metrics', 8080))
    .addOption(addressOption('health-probe', '/healthz and /readyz', 8081))
    .addOption(logLevelOption())
    .addOption(projectOption())
    .action((flags: RunFlags) => run(flags, stopping()));
}

/** Like Go's GOGC. Left to itself, V8 lets garbage grow to three times the size of the caches. */
function boundHeapGrowth(): void {
  if (!process.execArgv.some((flag) => /^--heap[-_]growing[-_]percent/.test(flag)))
    setFlagsFromString('--heap-growing-percent=30');
}

async function run(flags: RunFlags, signal: AbortSignal): Promise<void> {
  const times = leaseTimes(flags);
  if (flags.webhookCertLifetime < MIN_CERT_LIFETIME_MS)
    throw new UsageError('--webhook-cert-lifetime must be at least 10s');
  const project = flags.fake ? loadProject(flags.project) : loadToRun(flags.project, flags.controllers);
  const featureGates = fixedGates(project, flags);
  const controllers = await loadControllers(project, chosenControllers(project, flags.controllers), flags);
  const { Runtime } = await import('../runtime/Runtime.js');
  const client = await KubeClient.fromKubeconfig(flags.kubeconfig, { context: flags.context, podFirst: true });
  // Only now, as a change of flags costs the modules that load later their code cache.
  boundHeapGrowth();
  const { name, namespace = client.namespace, dryRun, workers, webhookCertDir } = flags;
  const webhookAddress = dryRun ? undefined : unlessOff(flags.webhookBindAddress);
  const certificate = webhookCertDir
    ? certificateFiles(webhookCertDir)
    : new SharedCertificate(client, { name, namespace }, flags.webhookCertLifetime);
  try {
    await new Runtime({
      client,
      controllers,
      featureGates,
      admissionPolicies: flags.admissionPolicies,
      workers,
      dryRun,
      log: createLogger(flags.logLevel),
      deployment: { name, namespace },
      lease:
        flags.leaderElect && !dryRun
          ? { name, namespace, identity: `${hostname()}_${randomUUID()}`, ...times }
          : undefined,
      webhook: webhookAddress && { address: webhookAddress, certificate, lingerMs: flags.shutdownDelay },
      healthAddress: unlessOff(flags.healthProbeBindAddress),
      metricsAddress: unlessOff(flags.metricsBindAddress),
    }).run(signal);
  } finally {
    client.close();
  }
}
