import { type MessagePort, parentPort } from 'node:worker_threads';
import { systemClock as clock } from '../../../kube/Clock.js';
import { type Controller, convertedBy } from '../../../table/model.js';
import type { Logger } from '../../observability/log.js';
import { type WebhookServer, serveAdmission } from '../admissionServer.js';
import { CacheCopy } from './CacheCopy.js';
import { type MainCalls, type ThreadCalls, connect } from './calls.js';
import { CopyReviewer } from './CopyReviewer.js';

/** The other end of an AdmissionThread. The controllers are the main thread's, as they are run, but need no tables. */
export function serveInThread(
  controllers: readonly Controller[],
  { fixedGates, updates, log }: { fixedGates: ReadonlyMap<string, boolean>; updates: MessagePort; log: Logger },
): void {
  const copy = new CacheCopy(updates, clock);
  void copy.run();
  const reviewer = new CopyReviewer(controllers, fixedGates, { copy, clock, log });
  let server: WebhookServer | undefined;
  const main = connect<MainCalls, ThreadCalls>(parentPort as MessagePort, {
    listen: async (secure, address) => {
      server = await serveAdmission(secure, {
        address,
        review: async (...asked) => (await reviewer.review(...asked)) ?? main.review(...asked),
        onAnswered: (answered) => void main.onAnswered.asEvent(answered),
        converted: convertedBy(controllers),
        log,
      });
    },
    renew: (secure) => server?.renew(secure),
    close: async () => server?.close(),
  });
}
