import { setTimeout as sleep } from 'node:timers/promises';
import { Batcher } from './Batcher.js';
import { OutcomeUnknown, TransportError, VCenterFault, isFault } from './errors.js';
import { type Session, serviceOf } from './Session.js';
import type { SoapCall } from './soap.js';
import { type Xml, element, field, reference } from './xml.js';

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

/** The CNS tasks that we start on one vCenter. */
export class Tasks {
  readonly #session: Session;
  readonly #infos = new Batcher((tasks, signal) => this.#poll(tasks, signal));

  constructor(session: Session) {
    this.#session = session;
  }

  /** Starts a task for one volume and waits for its end. Returns the volume's result, or undefined if there is none. */
  async run(call: SoapCall, signal: AbortSignal): Promise<Xml | undefined> {
    const task = (await mutate(this.#session, call, signal)).textAt('returnval');
    if (!task) throw new OutcomeUnknown(`${call.method} returned no task`);
    const info = await this.#waitFor(task, call.method, signal);
    if (info.textAt('state') === 'error') throw VCenterFault.fromLocalized(info.first('error') ?? info);
    const result = info.first('result/volumeResults');
    const fault = result?.first('fault');
    if (fault) throw VCenterFault.fromLocalized(fault);
    return result;
  }

  // A failed poll says nothing about the task, so polling goes on until the task ends or vanishes, or time is up.
  async #waitFor(task: string, method: string, signal: AbortSignal): Promise<Xml> {
    for (let delay = POLL_MS.first; !signal.aborted; delay = Math.min(delay * 2, POLL_MS.max)) {
      try {
        const info = await this.#infos.ask(task, signal);
        if (info && ['success', 'error'].includes(info.textAt('state') ?? '')) return info;
      } catch (error) {
        if (isFault(error, 'ManagedObjectNotFound'))
          throw new OutcomeUnknown(`vCenter no longer knows the task of ${method}`);
      }
      await sleep(delay, undefined, { signal }).catch(() => undefined);
    }
    throw new OutcomeUnknown(`the task of ${method} did not end in time`);
  }

  async #poll(tasks: readonly string[], signal: AbortSignal): Promise<Map<string, Xml | undefined>> {
    const specSet = element('specSet', [
      element('propSet', [field('type', 'Task'), field('pathSet', 'info')]),
      tasks.map((value) => element('objectSet', reference('obj', { type: 'Task', value }))),
    ]);
    const target = serviceOf(await this.#session.login(), 'propertyCollector');
    const reply = await this.#session.call(
      { service: 'task', method: 'RetrievePropertiesEx', target, content: [specSet, element('options')] },
      signal,
    );
    return new Map(reply.all('returnval/objects').map((it) => [it.textAt('obj') ?? '', it.first('propSet/val')]));
  }
}
