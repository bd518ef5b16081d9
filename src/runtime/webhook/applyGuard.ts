import { newPass } from '../../engine/pass.js';
import { withTimeout } from '../../kube/Clock.js';
import { keyOf } from '../../object/json.js';
import {
  type AdmissionVerdict,
  concerns,
  nameInAdmission,
  valuesOfAdmission,
  verdictOf,
  verdictOnError,
  verdictWhenDown,
} from '../../reconcile/admission.js';
import type { Guard } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import { type Driver, rowOf } from '../Driver.js';
import type { Logger } from '../observability/log.js';
import type { AdmissionRequest } from './admissionServer.js';

/** Inside the API server's 10 s, so that the guard's own rule decides a slow read, and not the failure policy. */
const DEADLINE_MS = 8000;
const ALLOW: AdmissionVerdict = { type: 'allow' };

/** Never rejects. */
export async function applyGuard(
  guard: Guard,
  admission: AdmissionRequest,
  driver: Driver,
  parentLog: Logger,
): Promise<AdmissionVerdict> {
  if (!concerns(guard, admission)) return ALLOW;
  const { operation, namespace, pastLimit } = admission;
  const { clock, view } = driver.world;
  const values = valuesOfAdmission(admission);
  const object = keyOf({ namespace, name: nameInAdmission(admission) });
  const log = parentLog.child({ table: guard.name, operation, object });
  const matches = async (): Promise<boolean> =>
    !guard.match || (await driver.evaluate(guard, guard.match, values)) === true;
  // Not left to `onError`, or whoever pads an object would pass.
  // If we cannot tell whether it matches, the API server has said so.
  if (pastLimit) {
    if (!pastLimit.unread && !(await matches().catch(() => true))) return ALLOW;
    log.warn({ limit: pastLimit.what }, 'denied');
    return { type: 'deny', message: `${guard.name} refuses ${pastLimit.what}` };
  }
  const decide = async (): Promise<AdmissionVerdict> => {
    if (!(await matches())) return ALLOW;
    const { pass, outcome } = await driver.run(guard, newPass(values, clock.now()), log);
    if (outcome.type === 'failed') throw new Error(outcome.fault.message);
    if (outcome.type === 'deny') log.info({ row: rowOf(guard, pass) }, 'denied');
    else log.debug({ row: rowOf(guard, pass) }, 'allowed');
    return verdictOf(guard, outcome);
  };
  try {
    return await withTimeout(clock, DEADLINE_MS, decide(), () => {
      throw new Error('a read took too long');
    });
  } catch (error) {
    // The pod stays ready for the other controllers, so this guard must count as down by itself. `onError` could allow.
    const [down] = view.waitsFor([...guard.reads.values()].map((read) => read.resource.kind));
    if (down) {
      log.warn({ error: down, failurePolicy: guard.failurePolicy }, 'the guard is unavailable');
      return verdictWhenDown(guard, down);
    }
    log.warn({ error: messageOf(error), verdict: guard.onError }, 'the guard cannot decide');
    return verdictOnError(guard, messageOf(error));
  }
}
