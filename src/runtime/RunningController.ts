import { withFunctions } from '../engine/functions.js';
import type { Json, JsonObject } from '../object/json.js';
import { settleMsOf } from '../reconcile/lateCalls.js';
import type { Controller, Settings } from '../table/model.js';
import { camelCase } from '../text/camelCase.js';
import { messageOf } from '../text/messageOf.js';
import type { ClusterView } from './cluster/ClusterView.js';
import { Driver, type World } from './Driver.js';
import { Effects } from './effects/Effects.js';
import type { Procedure, Server, StartController } from './effects/implementation.js';
import type { Logger } from './observability/log.js';
import { KeyedMutex } from './queue/KeyedMutex.js';
import { LateCallTimers } from './queue/LateCallTimers.js';
import { ProcedureRunner } from './queue/ProcedureRunner.js';
import { SweepRunner } from './queue/SweepRunner.js';
import { TableRunner } from './queue/TableRunner.js';
import type { Wakeups } from './queue/Wakeups.js';
import { type AdmissionRequest, type Answer, askedOf } from './webhook/answers.js';
import { applyGuard } from './webhook/applyGuard.js';

export interface LoadedController {
  controller: Controller;
  settings: Settings;
  start: StartController | undefined;
}

/** One controller's code, tables, sweeps, guards and procedures. The last two work at once; the rest waits for `start`. */
export class RunningController {
  readonly name: string;
  readonly view: ClusterView;
  readonly functions: Effects['functions'];
  readonly #controller: Controller;
  readonly #driver: Driver;
  readonly #log: Logger;
  readonly #lateCalls: LateCallTimers;
  readonly #procedures: Record<string, Procedure<JsonObject, Json>>;
  readonly #runners: (TableRunner | SweepRunner)[];
  #server: Server | undefined;
  #serveError: string | undefined;

  constructor(
    { controller: compiled, settings, start }: LoadedController,
    world: Omit<World, 'effects' | 'settings'>,
    shared: { wakeups: Wakeups; workers: number; log: Logger },
  ) {
    const log = shared.log.child({ controller: compiled.name });
    const effects = new Effects(compiled, start, settings, log, world.clock);
    const controller = withFunctions(compiled, effects.functions);
    const driver = new Driver({ ...world, settings, effects });
    const lateCalls = new LateCallTimers(controller, world.dryRun ? 0 : settleMsOf(controller, settings), world.clock);
    this.#lateCalls = lateCalls;
    this.name = controller.name;
    this.view = world.view;
    this.functions = effects.functions;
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
    const runnerParts = { controller, driver, locks: new KeyedMutex(), lateCalls, workers: shared.workers, log };
    this.#runners = [
      ...controller.tables.map((table) => new TableRunner(table, runnerParts, shared.wakeups)),
      ...controller.sweeps.map((sweep) => new SweepRunner(sweep, runnerParts)),
    ];
  }

  /** Call once its caches have been listed. */
  followGates(): void {
    for (const gate of this.#controller.gates.values()) this.#driver.world.gates.follow(gate, this.view);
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
    this.#lateCalls.takeOver();
    for (const runner of this.#runners) runner.start();
  }

  /** By the mutation of this name if it has it, or without a name by each of its guards. */
  review(request: AdmissionRequest, mutation: string | undefined): Promise<Answer>[] {
    return askedOf(this.#controller, mutation).map((guard) => applyGuard(guard, request, this.#driver, this.#log));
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
