import { EffectFault } from '../../engine/EffectFault.js';
import { type Checkpoint, newPass } from '../../engine/pass.js';
import { sleep } from '../../kube/Clock.js';
import type { Json, JsonObject } from '../../object/json.js';
import { MAX_REPEATED_PASSES } from '../../reconcile/hotLoop.js';
import { progressOfCall } from '../../reconcile/procedures.js';
import { checkpointAfter, delayMsOf, requeueWhenIdle } from '../../reconcile/requeue.js';
import type { Procedure } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import { type Driver, type PassResult, rowOf } from '../Driver.js';
import type { Logger } from '../observability/log.js';
import type { Waker, Wakeups } from './Wakeups.js';

export interface ProcedureParts {
  driver: Driver;
  wakeups: Wakeups;
  log: Logger;
}

/** Gives each call of a procedure passes until one answers. Between two, it waits as an object of a table would. */
export class ProcedureRunner {
  readonly #procedure: Procedure;
  readonly #parts: ProcedureParts;
  readonly #log: Logger;
  readonly #mayWait: boolean;
  #latest: Promise<unknown> = Promise.resolve();

  constructor(procedure: Procedure, parts: ProcedureParts) {
    this.#procedure = procedure;
    this.#parts = parts;
    this.#log = parts.log.child({ table: procedure.name });
    this.#mayWait = procedure.rows.some(({ waitsFor }) => waitsFor);
  }

  async call(input: JsonObject, signal: AbortSignal): Promise<Json> {
    const observe = this.#parts.driver.world.metrics.procedureTime.startTimer({ procedure: this.#procedure.name });
    try {
      const value = await this.#answer(input, signal);
      observe({ result: 'ok' });
      return value;
    } catch (error) {
      const result = error instanceof EffectFault ? String(error.fault) : signal.aborted ? 'Cancelled' : 'Error';
      observe({ result });
      this.#log[result === 'Error' ? 'warn' : 'info']({ result, error: messageOf(error) }, 'the call has no reply');
      throw error;
    }
  }

  async #answer(input: JsonObject, signal: AbortSignal): Promise<Json> {
    const { clock, settings } = this.#parts.driver.world;
    let checkpoint: Checkpoint | undefined;
    for (let repeats = 0; repeats < MAX_REPEATED_PASSES;) {
      const woken = new AbortController();
      const waker = (): void => woken.abort();
      try {
        const { pass, outcome } = await this.#pass(input, checkpoint, signal, this.#mayWait ? waker : undefined);
        const progress = progressOfCall(this.#procedure, pass, outcome);
        checkpoint = checkpointAfter(pass, outcome);
        switch (progress.type) {
          case 'answered':
            this.#log[pass.wrote ? 'info' : 'debug']({ row: rowOf(this.#procedure, pass), input }, 'answered');
            if ('value' in progress.answer) return progress.answer.value;
            throw new EffectFault(progress.answer.refusal, progress.answer.message);
          case 'failed':
            throw new Error(progress.message);
          case 'again':
            // At random, so that two replicas do not meet again.
            if (repeats > 0) await sleep(clock, Math.random() * repeats * 10);
            repeats = pass.cutShort ? 0 : repeats + 1;
            break;
          case 'waiting': {
            const waits = { now: clock.now(), backoffMs: 0, settleMs: 0, settings };
            const delayMs = delayMsOf(requeueWhenIdle(this.#procedure, pass), pass, waits);
            repeats = 0;
            await sleep(clock, delayMs, AbortSignal.any([signal, woken.signal]));
          }
        }
      } finally {
        this.#parts.wakeups.unsubscribe(waker);
      }
    }
    throw new Error('the objects change too often for a decision; try again');
  }

  #pass(
    input: JsonObject,
    checkpoint: Checkpoint | undefined,
    signal: AbortSignal,
    waker: Waker | undefined,
  ): Promise<PassResult> {
    const { driver } = this.#parts;
    const run = async (): Promise<PassResult> => {
      signal.throwIfAborted();
      const start = newPass({ input }, driver.world.clock.now(), false, checkpoint);
      return driver.run(this.#procedure, start, this.#log, waker);
    };
    return this.#procedure.serial ? (this.#latest = this.#latest.then(run, run)) : run();
  }
}
