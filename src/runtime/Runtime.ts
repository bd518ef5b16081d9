import { setMaxListeners } from 'node:events';
import type { KubeClient } from '../kube/KubeClient.js';
import { watchesOf } from '../table/access.js';
import { type Controller, type Guard, type Settings, callsEffects } from '../table/model.js';
import { messageOf } from '../table/problem.js';
import { millisecondsOf } from '../table/settings.js';
import { type AdmissionRequest, serveAdmission } from './admissionServer.js';
import { ClusterView } from './ClusterView.js';
import { Driver } from './Driver.js';
import { Effects } from './Effects.js';
import { EventRecorder } from './EventRecorder.js';
import { Gates } from './Gates.js';
import { applyGuard } from './guarding.js';
import type { StartController } from './implementation.js';
import type { Address, Listening } from './listen.js';
import type { Logger } from './log.js';
import { Metrics } from './Metrics.js';
import type { RunnerParts } from './Scheduler.js';
import { serveHealth, serveMetrics } from './statusServers.js';
import { Subjects } from './Subjects.js';
import { SweepRunner } from './SweepRunner.js';
import { TableRunner } from './TableRunner.js';
import { Wakeups } from './Wakeups.js';
import type { Backoff } from './WorkQueue.js';
import { Writer } from './Writer.js';

const BACKOFF: Backoff = { firstMs: 1000, maxMs: 300_000 };
/** Inside a pod's default 30 s. */
const SHUTDOWN_GRACE_MS = 20_000;

export interface LoadedController {
  controller: Controller;
  settings: Settings;
  start: StartController | undefined;
}

export interface RuntimeOptions {
  client: KubeClient;
  controllers: readonly LoadedController[];
  /** Gates with a fixed value. */
  featureGates: ReadonlyMap<string, boolean>;
  /** For each table and each sweep. */
  workers: number;
  log: Logger;
  webhook?: { address: Address; certDir: string } | undefined;
  healthAddress?: Address | undefined;
  metricsAddress?: Address | undefined;
}

/** Executes the tables, guards and sweeps of some controllers. */
export class Runtime {
  readonly #options: RuntimeOptions;
  readonly #wakeups = new Wakeups();
  readonly #metrics = new Metrics();
  readonly #view: ClusterView;
  readonly #gates: Gates;
  readonly #effects: Effects[] = [];
  readonly #subjects: Subjects[] = [];
  readonly #runners: (TableRunner | SweepRunner)[] = [];
  readonly #guards: { guard: Guard; driver: Driver }[] = [];
  #ready: boolean = false;

  constructor(options: RuntimeOptions) {
    const { client, controllers, featureGates, log } = options;
    this.#options = options;
    const watched = controllers.map(({ controller }) => ({
      ...controller,
      gates: new Map([...controller.gates].filter(([name]) => !featureGates.has(name))),
    }));
    this.#view = new ClusterView(client, watchesOf(watched), this.#wakeups, log);
    this.#gates = new Gates(featureGates, this.#wakeups, log);
    for (const loaded of controllers) this.#add(loaded);
  }

  get ready(): boolean {
    return this.#ready;
  }

  /** Runs until the signal, then lets the running passes end. Rejects only if a server cannot start. */
  async run(signal: AbortSignal): Promise<void> {
    const { controllers, webhook, healthAddress, metricsAddress, log } = this.#options;
    const stopping = new Promise<void>((resolve) =>
      signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve()),
    );
    const watching = new AbortController();
    setMaxListeners(0, watching.signal);
    const caches = this.#view.run(watching.signal);
    const servers: Listening[] = [];
    try {
      if (healthAddress) servers.push(await serveHealth(healthAddress, () => this.#ready));
      if (metricsAddress) servers.push(await serveMetrics(metricsAddress, this.#metrics));
      // A gate whose object cannot be read is off, so it does not hold up the start.
      const needed = watchesOf(controllers.map(({ controller }) => ({ ...controller, gates: new Map() })));
      await Promise.race([this.#view.synced(new Set(needed.keys())), stopping]);
      if (signal.aborted) return;
      for (const gate of controllers.flatMap(({ controller }) => [...controller.gates.values()]))
        this.#gates.follow(gate, this.#view);
      if (webhook && this.#guards.length > 0) {
        servers.push(await serveAdmission(webhook.address, webhook.certDir, (request) => this.#review(request), log));
      }
      for (const subjects of this.#subjects) subjects.inherit();
      for (const runner of this.#runners) runner.start();
      this.#ready = true;
      log.info({ controllers: controllers.map(({ controller }) => controller.name) }, 'ready');
      await stopping;
    } finally {
      this.#ready = false;
      await this.#drain();
      // Only now: the last passes' writes may have to go through our own guards.
      await Promise.all(servers.map((server) => server.close()));
      watching.abort();
      await caches;
      log.info({}, 'stopped');
    }
  }

  #add({ controller, settings, start }: LoadedController): void {
    const { client, workers } = this.#options;
    const log = this.#options.log.child({ controller: controller.name });
    const effects = new Effects(controller, start, settings, log);
    const view = this.#view;
    const driver = new Driver({
      view,
      effects,
      gates: this.#gates,
      writer: new Writer(client, view),
      events: new EventRecorder(client),
    });
    const settleMs = Math.max(
      0,
      ...[...controller.effects.values()].map(({ settle }) => (settle ? millisecondsOf(settle, settings) : 0)),
    );
    const byKind = new Map<string, Subjects>();
    const partsFor = (kind: string): RunnerParts => {
      const subjects = byKind.get(kind) ?? new Subjects(callsEffects(controller, kind) ? settleMs : 0);
      byKind.set(kind, subjects);
      return { driver, subjects, settings, workers, backoff: BACKOFF, metrics: this.#metrics, log };
    };
    for (const table of controller.tables)
      this.#runners.push(new TableRunner(table, partsFor(table.resource.kind), this.#wakeups));
    for (const sweep of controller.sweeps) {
      const hasTable = controller.tables.some((table) => table.resource === sweep.resource);
      this.#runners.push(new SweepRunner(sweep, partsFor(sweep.resource.kind), hasTable));
    }
    this.#guards.push(...controller.guards.map((guard) => ({ guard, driver })));
    this.#subjects.push(...byKind.values());
    this.#effects.push(effects);
  }

  async #review(request: AdmissionRequest): Promise<string | undefined> {
    const denials = await Promise.all(
      this.#guards.map(({ guard, driver }) => applyGuard(guard, request, driver, this.#options.log)),
    );
    return denials.find((denial) => denial !== undefined);
  }

  async #drain(): Promise<void> {
    const { client, log } = this.#options;
    const timer = setTimeout(() => {
      log.warn({}, 'abandoning the passes that still run');
      client.close();
      for (const effects of this.#effects) effects.abortAll();
    }, SHUTDOWN_GRACE_MS);
    await Promise.all(this.#runners.map((runner) => runner.stop()));
    clearTimeout(timer);
    for (const effects of this.#effects) {
      await effects
        .stop()
        .catch((error: unknown) => log.warn({ error: messageOf(error) }, 'a controller did not stop cleanly'));
    }
  }
}
