import type { Json, JsonObject } from '../object/json.js';
import { type Controller, type Settings, callsEffects } from '../table/model.js';
import { camelCase } from '../text/camelCase.js';
import { messageOf } from '../text/messageOf.js';
import { millisecondsOf } from '../table/settings.js';
import type { AdmissionRequest } from './webhook/admissionServer.js';
import type { ClusterView } from './cluster/ClusterView.js';
import { Driver, type World } from './Driver.js';
import { Effects } from './effects/Effects.js';
import { applyGuard } from './webhook/applyGuard.js';
import type { Procedure, Server, StartController } from './effects/implementation.js';
import type { Logger } from './observability/log.js';
import { ProcedureRunner } from './queue/ProcedureRunner.js';
import type { RunnerParts } from './queue/Scheduler.js';
import { Host, Subjects } from './queue/LateCallTimers.js';
import { SweepRunner } from './queue/SweepRunner.js';
import { TableRunner } from './queue/TableRunner.js';
import type { Wakeups } from './queue/Wakeups.js';
import type { Backoff } from './queue/WorkQueue.js';

const BACKOFF: Backoff = { firstMs: 1000, maxMs: 300_000 };
const AGENT_BACKOFF: Backoff = { firstMs: 5, maxMs: 1_000_000 };

export interface LoadedController {
  controller: Controller;
  settings: Settings;
  start: StartController | undefined;
}

/** One controller's code, tables, sweeps, guards and procedures. The last two work at once; the rest waits for `start`. */
export class RunningController {
  readonly name: string;
  readonly view: ClusterView;
  readonly #controller: Controller;
  readonly #driver: Driver;
  readonly #log: Logger;
  readonly #subjects = new Map<string, Subjects>();
  readonly #procedures: Record<string, Procedure<JsonObject, Json>>;
  readonly #runners: (TableRunner | SweepRunner)[];
  #server: Server | undefined;
  #serveError: string | undefined;

  constructor(
    { controller, settings, start }: LoadedController,
    world: Omit<World, 'effects' | 'settings'>,
    shared: { wakeups: Wakeups; workers: number; log: Logger },
  ) {
    const log = shared.log.child({ controller: controller.name });
    const driver = new Driver({ ...world, settings, effects: new Effects(controller, start, settings, log) });
    const settleMs = Math.max(
      0,
      ...[...controller.effects.values()].map(({ settle }) => (settle ? millisecondsOf(settle, settings) : 0)),
    );
    const host = controller.agent && new Host(settleMs);
    const backoff = host ? AGENT_BACKOFF : BACKOFF;
    const partsFor = (kind: string): RunnerParts => {
      const subjects =
        host ??
        this.#subjects.get(kind) ??
        new Subjects(callsEffects(controller, kind) && !world.dryRun ? settleMs : 0);
      this.#subjects.set(kind, subjects);
      return { driver, subjects, settings, workers: shared.workers, backoff, metrics: world.metrics, log };
    };
    this.name = controller.name;
    this.view = world.view;
    this.#controller = controller;
    this.#driver = driver;
    this.#log = log;
    // Procedures need no Lease: they call nothing that changes things, and their writes are conditional.
    const parts = { ...shared, log, driver: new Driver({ ...driver.world, mayAct: () => true }) };
    this.#procedures = Object.fromEntries(
      controller.procedures.map((procedure) => {
        const runner = new ProcedureRunner(procedure, parts);
        return [camelCase(procedure.name), (input, signal) => runner.call(input, signal)];
      }),
    );
    this.#runners = [
      ...controller.tables.map((table) => new TableRunner(table, partsFor(table.resource.kind), shared.wakeups)),
      ...controller.sweeps.map(
        (sweep) =>
          new SweepRunner(
            sweep,
            partsFor(sweep.resource.kind),
            controller.tables.some(({ resource }) => resource === sweep.resource),
          ),
      ),
    ];
  }

  /** What keeps it, or a part of it, from working. */
  waitsFor(): string[] {
    return [...this.view.waitsFor(), ...(this.#serveError ? [this.#serveError] : [])];
  }

  /** Starts its own server, if it has one. */
  async serve(): Promise<void> {
    try {
      this.#server = await this.#driver.world.effects.serve(this.#procedures);
      this.#serveError = undefined;
    } catch (error) {
      this.#serveError = messageOf(error);
      throw error;
    }
  }

  start(): void {
    for (const subjects of this.#subjects.values()) subjects.inherit();
    for (const runner of this.#runners) runner.start();
  }

  review(request: AdmissionRequest): Promise<string | undefined>[] {
    return this.#controller.guards.map((guard) => applyGuard(guard, request, this.#driver, this.#log));
  }

  /** Starts no more passes, and resolves when the running ones have ended. */
  async drain(): Promise<void> {
    await Promise.all(this.#runners.map((runner) => runner.stop()));
  }

  abortCalls(): void {
    this.#driver.world.effects.abortAll();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#server?.close(), this.#driver.world.effects.stop()]).catch((error: unknown) =>
      this.#log.warn({ error: messageOf(error) }, 'the controller did not stop cleanly'),
    );
  }
}
