import { answerLater } from '../../engine/evaluate.js';
import { withTimeout } from '../../kube/Clock.js';
import { type AdmissionValues, concerns, valuesFor } from '../../reconcile/admission.js';
import { type AdmissionVerdict, verdictOf, verdictWhenDown, violationsOnError } from '../../reconcile/verdicts.js';
import type { Guard } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import type { Driver } from '../Driver.js';
import type { Logger } from '../observability/log.js';
import type { AdmissionRequest, Answer } from './answers.js';
import { type Findings, logDecisions, loggerOf, collectFindings } from './findings.js';

/** Inside the API server's 10 s, so that the guard's own rule decides a slow read, and not the failure policy. */
const DEADLINE_MS = 8000;
const ALLOW: Answer = { verdict: { type: 'allow' } };

/** The pod stays ready for the other controllers, so a guard whose cache has failed must count as down by itself. */
function verdictAfterError(
  guard: Guard,
  { violations, error }: Findings,
  driver: Driver,
  log: Logger,
): AdmissionVerdict {
  const kinds = guard.rules.flatMap(({ reads }) => [...reads.values()].map((read) => read.resource.kind));
  const [down] = driver.world.view.waitsFor(kinds);
  if (!down) {
    log.warn({ error, verdict: guard.onError }, 'the guard cannot decide');
    return verdictOf(guard, violations);
  }
  log.warn({ error: down, failurePolicy: guard.failurePolicy }, 'the guard is unavailable');
  const decided = verdictOf(
    guard,
    violations.filter(({ row }) => row),
  );
  return decided.type === 'deny' ? decided : verdictWhenDown(guard, down);
}

/** Never rejects. */
export async function applyGuard(
  guard: Guard,
  admission: AdmissionRequest,
  driver: Driver,
  parentLog: Logger,
): Promise<Answer> {
  if (!concerns(guard, admission)) return ALLOW;
  const { pastLimit } = admission;
  const { clock, view } = driver.world;
  const log = loggerOf(guard, admission, parentLog);
  const select = (): Promise<AdmissionValues | undefined> =>
    answerLater((query) => view.read(query), valuesFor(guard, admission));
  // Not left to `onError`, or whoever pads an object would pass.
  // If we cannot tell whether it matches, the API server has said so.
  if (pastLimit) {
    if (!pastLimit.unread && !(await select().catch(() => true))) return ALLOW;
    log.warn({ limit: pastLimit.what }, 'denied');
    const message = `${guard.name} refuses ${pastLimit.what}`;
    return { verdict: guard.mode === 'enforce' ? { type: 'deny', message } : { type: 'allow', warnings: [message] } };
  }
  const found: Findings = { violations: [], decisions: [] };
  const decide = async (): Promise<void> => {
    const values = await select();
    if (values) await collectFindings(guard, values, clock.now(), (rule, start) => driver.run(rule, start, log), found);
  };
  try {
    await withTimeout(clock, DEADLINE_MS, decide(), () => {
      throw new Error('a read took too long');
    });
  } catch (error) {
    found.error = messageOf(error);
    found.violations.push(...violationsOnError(guard, found.error));
  }
  logDecisions(guard, found, log);
  const verdict =
    found.error === undefined ? verdictOf(guard, found.violations) : verdictAfterError(guard, found, driver, log);
  return { verdict, change: found.change };
}
