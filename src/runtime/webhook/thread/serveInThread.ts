import { type MessagePort, parentPort } from 'node:worker_threads';
import { systemClock as clock } from '../../../kube/Clock.js';
import { type Controller, convertedBy } from '../../../table/model.js';
import type { Logger } from '../../observability/log.js';
import { type WebhookServer, serveAdmission } from '../admissionServer.js';
import { type MainCalls, type ThreadCalls, connect } from './calls.js';
import type { CopyReviewer } from './CopyReviewer.js';

export interface Compiled {
  /** The main thread's, as they are run. They need no tables. */
  controllers: readonly Controller[];
  fixedGates: ReadonlyMap<string, boolean>;
}

async function reviewerOf(
  { controllers, fixedGates }: Compiled,
  updates: MessagePort,
  log: Logger,
): Promise<CopyReviewer> {
  const [{ CacheCopy }, { CopyReviewer }] = await Promise.all([import('./CacheCopy.js'), import('./CopyReviewer.js')]);
  const copy = new CacheCopy(updates, clock);
  void copy.run();
  return new CopyReviewer(controllers, fixedGates, { copy, clock, log });
}

/** The other end of an AdmissionThread. It listens first and compiles afterwards, and meanwhile passes every request on. */
export function serveInThread(compile: () => Promise<Compiled>, updates: MessagePort, log: Logger): void {
  let server: WebhookServer | undefined;
  let reviewer: CopyReviewer | undefined;
  const main = connect<MainCalls, ThreadCalls>(parentPort as MessagePort, {
    listen: async (secure, address, converts) => {
      // Conversions are never passed on, as one can hold a whole list.
      const compiled = converts ? await compile() : undefined;
      server = await serveAdmission(secure, {
        address,
        review: async (...asked) => (await reviewer?.review(...asked)) ?? main.review(...asked),
        onAnswered: (answered) => void main.onAnswered.asEvent(answered),
        converted: convertedBy(compiled?.controllers ?? []),
        log,
      });
      // If this fails the thread dies, which the main thread reports.
      void (async () => (reviewer = await reviewerOf(compiled ?? (await compile()), updates, log)))();
    },
    renew: (secure) => server?.renew(secure),
    close: async () => server?.close(),
  });
}
