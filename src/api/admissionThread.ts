// The thread that serves the webhooks. Compiled guards cannot be sent to it, so it compiles the same files again.
import { workerData } from 'node:worker_threads';
import { fixedGates } from '../project/configuration.js';
import { chosenToRun } from '../project/lookUp.js';
import { loadToAdmit } from '../project/loadProject.js';
import { keepMemoryLow } from '../runtime/heap.js';
import { createLogger } from '../runtime/observability/log.js';
import type { ThreadData } from '../runtime/webhook/thread/AdmissionThread.js';
import { serveInThread } from '../runtime/webhook/thread/serveInThread.js';
import type { SourceFile } from '../source/Source.js';
import { asRun } from '../table/analysis/access.js';
import type { RunFlags } from './flags/run.js';

export interface AdmissionData {
  files: readonly SourceFile[];
  flags: RunFlags;
}

const { files, flags, updates } = workerData as ThreadData<AdmissionData>;
const log = createLogger(flags.logLevel);
const project = loadToAdmit(files, flags.controllers);
const gates = fixedGates(project, flags);
const controllers = chosenToRun(project, flags).map((it) => asRun(it, gates.keys(), flags.admissionPolicies));
serveInThread(controllers, { fixedGates: gates, updates, log });
keepMemoryLow(log);
