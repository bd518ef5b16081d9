import { newPass } from '../../engine/pass.js';
import { nameOfKey } from '../../object/json.js';
import type { Table } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import { PAUSED, asksForRetry, isPaused } from '../../reconcile/annotations.js';
import type { Logger } from '../observability/log.js';
import type { Standing } from '../observability/Metrics.js';
import { type RunnerParts, Scheduler } from './Scheduler.js';
import type { Waker, Wakeups } from './Wakeups.js';

/** Gives each object of a table's kind a pass whenever it, or anything that its last pass read, changes. */
export class TableRunner {
  readonly #table: Table;
  readonly #parts: RunnerParts;
  readonly #wakeups: Wakeups;
  readonly #scheduler: Scheduler;
  readonly #wakers = new Map<string, Waker>();
  /** For each pass that is running, what would have woken it. */
  readonly #missed = new Map<string, Set<string>>();
  readonly #standings = new Map<string, Standing>();

  constructor(table: Table, parts: RunnerParts, wakeups: Wakeups) {
    this.#table = table;
    this.#parts = parts;
    this.#wakeups = wakeups;
    this.#scheduler = new Scheduler(table, parts, (key, log) =>
      parts.subjects.inTurn(key, () => this.#reconcile(key, log)),
    );
    parts.metrics.standings.set(table.name, this.#standings);
    parts.driver.world.view.onChange(table.resource, (key, before, after) => {
      const afresh = before?.metadata.uid !== after?.metadata.uid || asksForRetry(before, after);
      if (afresh) this.#scheduler.forget(key);
      // From its first pass on, an object is woken through its own read.
      if (after && (afresh || !this.#wakers.has(key))) this.#scheduler.queue.add(key);
    });
  }

  start(): void {
    this.#scheduler.queue.start();
  }

  stop(): Promise<void> {
    return this.#scheduler.queue.stop();
  }

  async #reconcile(key: string, log: Logger): Promise<void> {
    const { queue } = this.#scheduler;
    const waker = this.#wakers.get(key) ?? this.#wake.bind(this, key);
    const missed = new Set<string>();
    this.#wakers.set(key, waker);
    this.#missed.set(key, missed);
    this.#wakeups.unsubscribe(waker);
    try {
      const changes = await this.#pass(key, waker, log);
      // A failure's own status write must not cut its backoff short.
      if ([...missed].some((cause) => !changes?.has(cause))) queue.add(key);
    } finally {
      this.#missed.delete(key);
    }
  }

  #wake(key: string, cause: string): void {
    const missed = this.#missed.get(key);
    if (missed) missed.add(cause);
    else this.#scheduler.queue.add(key);
  }

  async #pass(key: string, waker: Waker, log: Logger): Promise<Set<string> | undefined> {
    const { driver, subjects } = this.#parts;
    const { name, namespace } = nameOfKey(key);
    const found = await driver.world.view
      .read({ resource: this.#table.resource, name, namespace, by: undefined, live: false }, waker)
      .catch((error: unknown) =>
        log.warn({ error: messageOf(error), retryInMs: this.#scheduler.queue.retry(key) }, 'cannot read the object'),
      );
    if (!found) return undefined;
    const [self] = found;
    if (!self) {
      this.#wakeups.unsubscribe(waker);
      this.#wakers.delete(key);
      this.#standings.delete(key);
      this.#scheduler.forget(key);
      return undefined;
    }
    if (isPaused(self)) {
      log.info({ annotation: PAUSED }, 'paused');
      return void this.#note(key, '', 'paused');
    }
    const unsettled = subjects.unsettled(key);
    const result = await driver.run(this.#table, newPass({ self }, Date.now(), unsettled), log, waker);
    if (result.opened) subjects.leaveOpen(key);
    else if (unsettled === 'ask') subjects.answer(key, result.pass.unsettled !== false);
    this.#scheduler.conclude(key, result, subjects.remainingMs(key), log);
    const row = result.pass.row === undefined ? undefined : this.#table.rows[result.pass.row];
    const { type } = result.outcome;
    const between = type === 'conflict' || (type === 'done' && result.pass.wrote);
    if (!between)
      this.#note(
        key,
        row?.name ?? '',
        type === 'failed' ? 'failing' : type === 'settling' || row?.waitsFor ? 'waiting' : undefined,
      );
    return result.changes;
  }

  // A failure and the settle wait after it are one spell of being stuck, so the time runs on through both.
  #note(key: string, row: string, state: NonNullable<Standing['stuck']>['state'] | undefined): void {
    const earlier = this.#standings.get(key)?.stuck;
    const stuck =
      state === 'waiting' && !row && earlier
        ? earlier
        : state && { state, since: earlier?.state === state ? earlier.since : performance.now() };
    this.#standings.set(key, { row, stuck });
  }
}
