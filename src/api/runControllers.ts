import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { KubeClient } from '../kube/KubeClient.js';
import type { LeaseOptions } from '../kube/Lease.js';
import { boundHeapGrowth, keepMemoryLow } from '../runtime/heap.js';
import { SharedCertificate, certificateFiles, configurationKindsFor } from '../runtime/webhook/certificates.js';
import { AdmissionThread } from '../runtime/webhook/thread/AdmissionThread.js';
import { PACKAGE_ROOT, loadProject, loadToRun, readSchemaFiles } from '../project/loadProject.js';
import { createLogger } from '../runtime/observability/log.js';
import { fixedGates } from '../project/configuration.js';
import { loadControllers } from '../project/loadControllers.js';
import { UsageError } from '../project/UsageError.js';
import { chosenToRun } from '../project/lookUp.js';
import { asRun } from '../table/analysis/access.js';
import { whyNotConfinable } from '../table/analysis/confined.js';
import { convertedBy } from '../table/model.js';
import type { AdmissionData } from './admissionThread.js';
import { unlessOff } from './flags/status.js';
import type { RunFlags } from './flags/run.js';

const MIN_CERT_LIFETIME_MS = 10_000;
const ADMISSION_THREAD = join(PACKAGE_ROOT, 'dist/lib/src/api/admissionThread.js');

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

/** What `interlock run` does. Resolves once the signal has stopped the controllers. */
export async function runControllers(flags: RunFlags, signal: AbortSignal): Promise<void> {
  const times = leaseTimes(flags);
  if (flags.webhookCertLifetime < MIN_CERT_LIFETIME_MS)
    throw new UsageError('--webhook-cert-lifetime must be at least 10s');
  const files = readSchemaFiles(flags.project);
  const project = flags.fake ? loadProject(flags.project) : loadToRun(flags.project, flags.controllers, files);
  const featureGates = fixedGates(project, flags);
  const chosen = chosenToRun(project, flags);
  for (const why of chosen.map(whyNotConfinable)) if (why) throw new UsageError(`--watch-namespaces: ${why}`);
  const { name, dryRun, workers, webhookCertDir } = flags;
  const webhookAddress = dryRun ? undefined : unlessOff(flags.webhookBindAddress);
  const served = chosen.map((it) => asRun(it, featureGates.keys(), flags.admissionPolicies));
  // It starts on another core while this thread loads the rest.
  const thread =
    webhookAddress && AdmissionThread.isOfUseTo(served, flags.audit)
      ? new AdmissionThread(ADMISSION_THREAD, { files, flags, fixedGates: featureGates } satisfies AdmissionData)
      : undefined;
  const ended = new AbortController();
  let client: KubeClient | undefined;
  try {
    const controllers = await loadControllers(project, chosen, flags);
    const { Runtime } = await import('../runtime/Runtime.js');
    client = await KubeClient.fromKubeconfig(flags.kubeconfig, { context: flags.context, podFirst: true });
    // This comes after the imports: a module that loads after a V8 flag has changed cannot use its code cache.
    boundHeapGrowth();
    const { namespace = client.namespace } = flags;
    const kinds = configurationKindsFor(
      served.flatMap((it) => it.guards),
      served.flatMap((it) => it.mutations),
    );
    const certificate = webhookCertDir
      ? certificateFiles(webhookCertDir)
      : new SharedCertificate(client, { name, namespace }, flags.webhookCertLifetime, kinds, convertedBy(chosen));
    const log = createLogger(flags.logLevel);
    keepMemoryLow(log, ended.signal);
    await new Runtime({
      client,
      controllers,
      featureGates,
      admissionPolicies: flags.admissionPolicies,
      workers,
      dryRun,
      audit: flags.audit && !dryRun ? { name } : undefined,
      migration: dryRun ? undefined : { delayMs: flags.storageMigrationDelay },
      log,
      deployment: { name, namespace },
      lease:
        flags.leaderElect && !dryRun
          ? { name, namespace, identity: `${hostname()}_${randomUUID()}`, ...times }
          : undefined,
      webhook: webhookAddress && { address: webhookAddress, certificate, lingerMs: flags.shutdownDelay, thread },
      healthAddress: unlessOff(flags.healthProbeBindAddress),
      metricsAddress: unlessOff(flags.metricsBindAddress),
    }).run(thread ? AbortSignal.any([signal, thread.failed]) : signal);
    thread?.failed.throwIfAborted();
  } finally {
    ended.abort();
    client?.close();
    await thread?.stop();
  }
}
