import { setTimeout as sleep } from 'node:timers/promises';
import { OutcomeUnknown, TransportError, VCenterFault, isFault } from './errors.js';
import { type Session, serviceOf } from './Session.js';
import type { SoapCall } from './soap.js';
import { type Reference, type Xml, element, field, reference, referenceIn } from './xml.js';

const POLL_MS = { first: 10, max: 2000 };

/** Sends a call that changes things. It either returns, or throws OutcomeUnknown, or is sure to have had no effect. */
export async function mutate(session: Session, call: SoapCall, signal: AbortSignal): Promise<Xml> {
  try {
    return await session.call(call, signal);
  } catch (error) {
    throw error instanceof TransportError && error.sent
      ? new OutcomeUnknown(`${call.method} got no reply: ${error.message}`)
      : error;
  }
}

/** Starts a CNS task for one volume and waits for its end. Returns the volume's result, or undefined if there is none. */
export async function runVolumeTask(session: Session, call: SoapCall, signal: AbortSignal): Promise<Xml | undefined> {
  const task = referenceIn((await mutate(session, call, signal)).first('returnval'));
  if (!task) throw new OutcomeUnknown(`${call.method} returned no task`);
  const info = await waitForTask(session, task, call.method, signal);
  if (info.textAt('state') === 'error') throw VCenterFault.fromLocalized(info.first('error') ?? info);
  const result = info.first('result/volumeResults');
  const fault = result?.first('fault');
  if (fault) throw VCenterFault.fromLocalized(fault);
  return result;
}

// A failed poll says nothing about the task, so polling goes on until the task ends or vanishes, or time is up.
async function waitForTask(session: Session, task: Reference, method: string, signal: AbortSignal): Promise<Xml> {
  const specSet = element('specSet', [
    element('propSet', [field('type', 'Task'), field('pathSet', 'info')]),
    element('objectSet', reference('obj', task)),
  ]);
  for (let delay = POLL_MS.first; !signal.aborted; delay = Math.min(delay * 2, POLL_MS.max)) {
    try {
      const target = serviceOf(await session.login(), 'propertyCollector');
      const reply = await session.call(
        { service: 'task', method: 'RetrievePropertiesEx', target, content: [specSet, element('options')] },
        signal,
      );
      const info = reply.first('returnval/objects/propSet/val');
      if (info && ['success', 'error'].includes(info.textAt('state') ?? '')) return info;
    } catch (error) {
      if (isFault(error, 'ManagedObjectNotFound'))
        throw new OutcomeUnknown(`vCenter no longer knows the task of ${method}`);
    }
    await sleep(delay, undefined, { signal }).catch(() => undefined);
  }
  throw new OutcomeUnknown(`the task of ${method} did not end in time`);
}
