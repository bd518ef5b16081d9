import { newPass } from '../../engine/pass.js';
import { keyOf, stringsAt } from '../../object/json.js';
import type { Guard } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import { type AdmissionRequest, GuardUnavailable } from './admissionServer.js';
import { type Driver, rowOf } from '../Driver.js';
import type { Logger } from '../observability/log.js';

/** Inside the API server's 10 s, so that the guard's own rule decides a slow read, and not the failure policy. */
const DEADLINE_MS = 8000;

/** The guard's reason to deny the request, or undefined. Rejects if it must fail closed and a cache that it reads has failed. */
export async function applyGuard(
  guard: Guard,
  admission: AdmissionRequest,
  driver: Driver,
  parentLog: Logger,
): Promise<string | undefined> {
  const { resource, subResource, operation, namespace, dryRun, userInfo, object, oldObject, pastLimit } = admission;
  const concerned =
    resource.group === guard.resource.group && resource.resource === guard.resource.plural && !subResource;
  if (!concerned || !guard.operations.some((guarded) => guarded === operation)) return undefined;
  if (guard.resource.namespace && guard.resource.namespace !== namespace) return undefined;

  // Deleting a collection sends one request for each item, with no name.
  const name = admission.name || (stringsAt(oldObject ?? object, ['metadata', 'name'])[0] ?? '');
  const values = { request: { operation, name, namespace, dryRun, userInfo }, object, oldObject };
  const log = parentLog.child({ table: guard.name, operation, object: keyOf({ namespace, name }) });
  const matches = async (): Promise<boolean> =>
    !guard.match || (await driver.evaluate(guard, guard.match, values)) === true;
  // Not left to `onError`, or whoever pads an object would pass.
  // If we cannot tell whether it matches, the API server has said so.
  if (pastLimit) {
    if (!pastLimit.unread && !(await matches().catch(() => true))) return undefined;
    log.warn({ limit: pastLimit.what }, 'denied');
    return `${guard.name} refuses ${pastLimit.what}`;
  }
  const decide = async (): Promise<string | undefined> => {
    if (!(await matches())) return undefined;
    const { pass, outcome } = await driver.run(guard, newPass(values, Date.now()), log);
    if (outcome.type === 'failed') throw new Error(outcome.fault.message);
    log[outcome.type === 'deny' ? 'info' : 'debug'](
      { row: rowOf(guard, pass) },
      outcome.type === 'deny' ? 'denied' : 'allowed',
    );
    return outcome.type === 'deny' ? outcome.message : undefined;
  };
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>(
    (_, reject) => (timer = setTimeout(() => reject(new Error('a read took too long')), DEADLINE_MS)),
  );
  try {
    return await Promise.race([decide(), late]);
  } catch (error) {
    // The pod stays ready for the other controllers, so this guard must count as down by itself. `onError` could allow.
    const [down] = driver.world.view.waitsFor([...guard.reads.values()].map((read) => read.resource.kind));
    if (down) {
      log.warn({ error: down, failurePolicy: guard.failurePolicy }, 'the guard is unavailable');
      if (guard.failurePolicy === 'Fail') throw new GuardUnavailable(`${guard.name} is unavailable: ${down}`);
      return undefined;
    }
    log.warn({ error: messageOf(error), verdict: guard.onError }, 'the guard cannot decide');
    return guard.onError === 'allow' ? undefined : `${guard.name} cannot decide: ${messageOf(error)}`;
  } finally {
    clearTimeout(timer);
  }
}
