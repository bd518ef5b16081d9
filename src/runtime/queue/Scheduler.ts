import type { Settings, Sweep, Table } from '../../table/model.js';
import { millisecondsOf } from '../../table/settings.js';
import { type Driver, type PassResult, rowOf } from '../Driver.js';
import type { Logger } from '../observability/log.js';
import type { Metrics } from '../observability/Metrics.js';
import type { Subjects } from './LateCallTimers.js';
import { type Backoff, WorkQueue } from './WorkQueue.js';

/** More passes than this in a row, each of which wrote or met a conflict, are a loop and get slowed down. */
export const MAX_RESTLESS_PASSES = 50;

/** What the runner of a table or a sweep works with. */
export interface RunnerParts {
  driver: Driver;
  subjects: Subjects;
  settings: Settings;
  workers: number;
  backoff: Backoff;
  metrics: Metrics;
  log: Logger;
}

/** A work queue, and the one place that turns the outcome of a pass into its next run, a metric and a log line. */
export class Scheduler {
  readonly queue: WorkQueue;
  readonly #program: Table | Sweep;
  readonly #parts: RunnerParts;
  readonly #restless = new Map<string, number>();

  constructor(program: Table | Sweep, parts: RunnerParts, work: (key: string, log: Logger) => Promise<void>) {
    this.#program = program;
    this.#parts = parts;
    let passes = 0;
    this.queue = new WorkQueue(parts.workers, parts.backoff, async (key) => {
      const log = parts.log.child({ table: program.name, object: key, pass: (passes += 1) });
      const observe = parts.metrics.passTime.startTimer({ controller: program.name });
      try {
        await work(key, log);
        observe();
      } catch (error) {
        log.error(
          { error: error instanceof Error ? error.stack : String(error), retryInMs: this.queue.retry(key) },
          'the pass threw',
        );
      }
    });
    parts.metrics.queues.set(program.name, this.queue);
  }

  /** Schedules what follows the pass. Returns false if nothing does. */
  conclude(key: string, { pass, outcome }: PassResult, settlesInMs: number, log: Logger): boolean {
    const { queue } = this;
    const row = rowOf(this.#program, pass);
    const { metrics } = this.#parts;
    const controller = this.#program.name;
    const count = (result: string): void => metrics.passes.inc({ controller, result });
    const restless = (this.#restless.get(key) ?? 0) + 1;
    this.#restless.delete(key);
    if (pass.wrote && outcome.type === 'done') log.info({ row }, 'row done');

    if (outcome.type === 'failed') {
      const { name, message, retry } = outcome.fault;
      count('error');
      metrics.errors.inc({ controller });
      if (retry) metrics.retries.inc({ controller, name: controller });
      log.warn({ row, fault: name, error: message, retryInMs: retry ? queue.retry(key) : undefined }, 'row failed');
      return retry;
    }
    if (outcome.type === 'settling') {
      count('requeue_after');
      log.info({ row, waitMs: Math.ceil(settlesInMs) }, 'waiting for an earlier call to settle');
      queue.addAfter(key, settlesInMs + 1);
      return true;
    }
    // A sweep's item is a past observation, so one row is all that it gets.
    if (outcome.type === 'conflict' || pass.again || (pass.wrote && this.#program.kind === 'TransitionTable')) {
      count('requeue');
      this.#restless.set(key, restless);
      if (restless <= MAX_RESTLESS_PASSES) queue.add(key);
      else log.warn({ row, retryInMs: queue.retry(key) }, 'the object does not come to rest; slowing down');
      return true;
    }
    const recheck = pass.row === undefined ? undefined : this.#program.rows[pass.row]?.recheck;
    const delay = Math.min(
      recheck ? millisecondsOf(recheck, this.#parts.settings) : Infinity,
      (pass.wakeAt ?? Infinity) - Date.now(),
    );
    count(delay === Infinity ? 'success' : 'requeue_after');
    log.debug({ row }, 'at rest');
    queue.resetBackoff(key);
    if (delay !== Infinity) queue.addAfter(key, delay);
    return delay !== Infinity;
  }

  forget(key: string): void {
    this.queue.forget(key);
    this.#restless.delete(key);
  }
}
