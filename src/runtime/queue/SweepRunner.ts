import { newPass } from '../../engine/pass.js';
import { queryOf } from '../../engine/reading.js';
import { Variables } from '../../engine/Variables.js';
import { type Json, type JsonObject, keyOf } from '../../object/json.js';
import type { Read, Sweep } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import { millisecondsOf } from '../../table/settings.js';
import { isPaused } from '../../reconcile/annotations.js';
import type { Logger } from '../observability/log.js';
import { type RunnerParts, Scheduler } from './Scheduler.js';
import { WorkQueue } from './WorkQueue.js';

/** How soon to look again at an item whose subject its table has yet to see. */
const FIRST_PASS_WAIT_MS = 1000;

/** Lists an outside system at start and at intervals, and gives each item one pass. A failed item stops no other. */
export class SweepRunner {
  readonly #sweep: Sweep;
  readonly #parts: RunnerParts;
  readonly #hasTable: boolean;
  readonly #listing: WorkQueue;
  readonly #scheduler: Scheduler;
  #items = new Map<string, Json>();

  /** `hasTable`: a table of the same controller runs for the subject's kind. */
  constructor(sweep: Sweep, parts: RunnerParts, hasTable: boolean) {
    this.#sweep = sweep;
    this.#parts = parts;
    this.#hasTable = hasTable;
    const maxMs = Math.min(parts.backoff.maxMs, sweep.every ? millisecondsOf(sweep.every, parts.settings) : Infinity);
    this.#listing = new WorkQueue(1, { ...parts.backoff, maxMs }, (key) => this.#list(key));
    this.#scheduler = new Scheduler(sweep, parts, (key, log) => this.#visit(key, log));
  }

  start(): void {
    this.#listing.add(this.#sweep.name);
    this.#listing.start();
    this.#scheduler.queue.start();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#listing.stop(), this.#scheduler.queue.stop()]);
  }

  async #list(name: string): Promise<void> {
    const { driver, settings, log } = this.#parts;
    const { list, every } = this.#sweep;
    try {
      const reply = await driver.call({
        effect: list.effect,
        input: (await driver.evaluate(list, list.input)) as JsonObject,
      });
      if (reply.type !== 'value') throw new Error(reply.type === 'fault' ? reply.fault.message : reply.type);
      this.#items = new Map((reply.value as Json[]).flatMap((item) => this.#keyed(item)));
      for (const key of this.#items.keys()) this.#scheduler.queue.add(key);
      log.debug({ table: name, items: this.#items.size }, 'swept');
      this.#listing.resetBackoff(name);
      if (every) this.#listing.addAfter(name, millisecondsOf(every, settings));
    } catch (error) {
      log.warn(
        { table: name, error: messageOf(error), retryInMs: this.#listing.retry(name) },
        'cannot list for the sweep',
      );
    }
  }

  #keyed(item: Json): [string, Json][] {
    try {
      return [[this.#sweep.key.evaluate(new Variables(this.#sweep, newPass({ item }, 0))) as string, item]];
    } catch (error) {
      this.#parts.log.warn({ table: this.#sweep.name, error: messageOf(error) }, 'skipping a malformed item');
      return [];
    }
  }

  async #visit(key: string, log: Logger): Promise<void> {
    const { driver, subjects } = this.#parts;
    const item = this.#items.get(key);
    if (item === undefined) return this.#scheduler.forget(key);
    const query = queryOf(this.#sweep.reads.get('self') as Read, new Variables(this.#sweep, newPass({ item }, 0)));
    const subject = keyOf({ namespace: query?.namespace, name: query?.name ?? key });
    await subjects.inTurn(subject, async () => {
      const [self] = query ? await driver.world.view.read(query) : [];
      if (isPaused(self)) return;
      let unsettled = subjects.unsettled(subject);
      // An object that does not exist gets no pass from its table, and holds nothing that a late call could contradict.
      if (unsettled === 'ask' && !self) unsettled = false;
      const result = await driver.run(this.#sweep, newPass({ item }, Date.now(), unsettled !== false), log);
      if (result.opened) subjects.leaveOpen(subject);
      const wait = unsettled === 'ask' && this.#hasTable ? FIRST_PASS_WAIT_MS : subjects.remainingMs(subject);
      if (!this.#scheduler.conclude(key, result, wait, log)) this.#items.delete(key);
    });
  }
}
