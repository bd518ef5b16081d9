// The thread that serves the webhooks. Compiled guards cannot be sent to it, so it compiles the same files again.
import { workerData } from 'node:worker_threads';
import { keepMemoryLow } from '../runtime/heap.js';
import { createLogger } from '../runtime/observability/log.js';
import type { ThreadData } from '../runtime/webhook/thread/AdmissionThread.js';
import { type Compiled, serveInThread } from '../runtime/webhook/thread/serveInThread.js';
import type { SourceFile } from '../source/Source.js';
import type { RunFlags } from './flags/run.js';

export interface AdmissionData {
  files: readonly SourceFile[];
  flags: RunFlags;
  fixedGates: ReadonlyMap<string, boolean>;
}

const { files, flags, fixedGates, updates } = workerData as ThreadData<AdmissionData>;

async function compile(): Promise<Compiled> {
  const { loadToAdmit } = await import('../project/loadProject.js');
  const { chosenToRun } = await import('../project/lookUp.js');
  const { asRun } = await import('../table/analysis/access.js');
  const chosen = chosenToRun(loadToAdmit(files, flags.controllers), flags);
  return { controllers: chosen.map((it) => asRun(it, fixedGates.keys(), flags.admissionPolicies)), fixedGates };
}

const log = createLogger(flags.logLevel);
serveInThread(compile, updates, log);
keepMemoryLow(log);
