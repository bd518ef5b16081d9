import { setTimeout as sleep } from 'node:timers/promises';
import { EffectFault } from '../../engine/EffectFault.js';
import { newPass } from '../../engine/pass.js';
import type { Json, JsonObject } from '../../object/json.js';
import type { Procedure } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import { millisecondsOf } from '../../table/settings.js';
import { type Driver, type PassResult, rowOf } from '../Driver.js';
import type { Logger } from '../observability/log.js';
import { MAX_RESTLESS_PASSES } from './Scheduler.js';
import type { Waker, Wakeups } from './Wakeups.js';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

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
  #turn: Promise<unknown> = Promise.resolve();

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
    for (let restless = 0; restless < MAX_RESTLESS_PASSES;) {
      const woken = new AbortController();
      const waker = (): void => woken.abort();
      try {
        const { pass, outcome } = await this.#pass(input, signal, this.#mayWait ? waker : undefined);
        if (outcome.type !== 'conflict' && pass.answer) {
          this.#log[pass.wrote ? 'info' : 'debug']({ row: rowOf(this.#procedure, pass), input }, 'answered');
          if ('value' in pass.answer) return pass.answer.value;
          throw new EffectFault(pass.answer.refusal, pass.answer.message);
        }
        if (outcome.type === 'failed') throw new Error(outcome.fault.message);
        const again = outcome.type === 'conflict' || pass.wrote;
        restless = again ? restless + 1 : 0;
        // At random, so that two replicas do not meet again.
        if (again) await sleep(Math.random() * (restless - 1) * 10);
        else await this.#wait(pass, AbortSignal.any([signal, woken.signal]));
      } finally {
        this.#parts.wakeups.unsubscribe(waker);
      }
    }
    throw new Error('the objects change too often for a decision; try again');
  }

  #pass(input: JsonObject, signal: AbortSignal, waker: Waker | undefined): Promise<PassResult> {
    const run = async (): Promise<PassResult> => {
      signal.throwIfAborted();
      return this.#parts.driver.run(this.#procedure, newPass({ input }, Date.now()), this.#log, waker);
    };
    return this.#procedure.serial ? (this.#turn = this.#turn.then(run, run)) : run();
  }

  async #wait({ row = 0, wakeAt = Infinity }: PassResult['pass'], signal: AbortSignal): Promise<void> {
    const { name, waitsFor, recheck } = this.#procedure.rows[row] ?? {};
    if (!waitsFor) throw new Error(`the row ${name} of ${this.#procedure.name} ended with no answer`);
    const again = recheck ? millisecondsOf(recheck, this.#parts.driver.world.settings) : LONGEST_TIMER_MS;
    await sleep(Math.max(0, Math.min(again, wakeAt - Date.now())), undefined, { signal }).catch(() => undefined);
  }
}
