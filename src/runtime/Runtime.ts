import { once, setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '../kube/KubeClient.js';
import { Lease, type LeaseOptions } from '../kube/Lease.js';
import { asRun, watchesOf } from '../table/access.js';
import { sightOf } from '../table/agent.js';
import { messageOf } from '../table/problem.js';
import { type AdmissionRequest, serveAdmission } from './admissionServer.js';
import type { CertificateSource } from './certificates.js';
import { ClusterView } from './ClusterView.js';
import { EventRecorder } from './EventRecorder.js';
import { Gates } from './Gates.js';
import type { Server } from './implementation.js';
import type { Address } from './listen.js';
import type { Logger } from './log.js';
import { Metrics } from './Metrics.js';
import { type LoadedController, RunningController } from './RunningController.js';
import { serveHealth, serveMetrics } from './statusServers.js';
import { Wakeups } from './Wakeups.js';
import { Writer } from './Writer.js';

/** How long running passes get at a stop: inside a pod's 30 s, or so that a successor starts within 3 s. */
const GRACE_MS = { alone: 20_000, elected: 1000 };

export interface RuntimeOptions {
  client: KubeClient;
  controllers: readonly LoadedController[];
  /** Gates with a fixed value. */
  featureGates: ReadonlyMap<string, boolean>;
  /** The guards that need no webhook are installed as policies, and are none of our business. */
  admissionPolicies: boolean;
  /** For each table and each sweep. */
  workers: number;
  log: Logger;
  lease?: LeaseOptions | undefined;
  dryRun?: boolean | undefined;
  /** `lingerMs`: how long it goes on after a stop, while the Service's endpoints catch up. */
  webhook?: { address: Address; certificate: CertificateSource; lingerMs?: number } | undefined;
  healthAddress?: Address | undefined;
  metricsAddress?: Address | undefined;
}

/** One process: every replica caches and serves, and the one that holds the Lease runs tables and sweeps. */
export class Runtime {
  readonly #options: RuntimeOptions;
  readonly #metrics = new Metrics();
  readonly #view: ClusterView;
  readonly #gates: Gates;
  readonly #lease: Lease | undefined;
  readonly #controllers: RunningController[];
  readonly #servers: Server[] = [];
  #ready: boolean = false;
  #abandoned: boolean = false;

  constructor(options: RuntimeOptions) {
    const { client, featureGates, admissionPolicies, workers, log, lease, dryRun = false } = options;
    const [wakeups, metrics] = [new Wakeups(), this.#metrics];
    const controllers = options.controllers.map((loaded) => ({
      ...loaded,
      controller: asRun(loaded.controller, featureGates.keys(), admissionPolicies),
    }));
    // An agent has its process to itself.
    const agent = controllers.find(({ controller }) => controller.agent)?.controller;
    const watches = [...watchesOf(controllers.map(({ controller }) => controller))].map(
      ([kind, watch]) => [kind, { ...watch, sight: agent && sightOf(agent, kind) }] as const,
    );
    const view = new ClusterView(client, new Map(watches), wakeups, log);
    this.#options = { ...options, controllers };
    this.#view = view;
    this.#gates = new Gates(featureGates, wakeups, log);
    this.#lease =
      lease && new Lease(client, lease, (error) => log.warn({ error: messageOf(error) }, 'cannot reach the Lease'));
    const mayAct = (): boolean => !this.#abandoned && (this.#lease?.isHeld() ?? true);
    const world = {
      view,
      metrics,
      mayAct,
      dryRun,
      recordsFailures: !agent,
      gates: this.#gates,
      writer: new Writer(client, view),
      events: new EventRecorder(client),
    };
    this.#controllers = controllers.map((loaded) => new RunningController(loaded, world, { wakeups, workers, log }));
    client.onReply = (method, code) => metrics.requests.inc({ method, code: code || '<error>' });
    metrics.gauge(
      'interlock_watch_staleness_seconds',
      'The time since the API server last confirmed a cache.',
      ['kind'],
      () => view.staleness().map(([kind, ms]) => [{ kind }, ms / 1000]),
    );
    if (lease)
      metrics.gauge('leader_election_master_status', '1 on the leader.', ['name'], () => [
        [{ name: lease.name }, Number(mayAct())],
      ]);
  }

  get ready(): boolean {
    return this.#ready;
  }

  /** Runs until the signal, then lets the running passes end. Rejects if a server cannot start or the Lease is lost. */
  async run(signal: AbortSignal): Promise<void> {
    const stopping = signal.aborted ? Promise.resolve() : once(signal, 'abort');
    const watching = new AbortController();
    setMaxListeners(0, watching.signal);
    const caches = this.#view.run(watching.signal);
    try {
      await this.#serve(signal, stopping);
      if (!signal.aborted) await this.#lead(signal, stopping);
      const lost = !signal.aborted;
      this.#ready = false;
      if (this.#options.webhook?.lingerMs) await sleep(this.#options.webhook.lingerMs);
      if (lost) throw new Error('lost the Lease, so another replica may be acting');
    } finally {
      this.#ready = false;
      await Promise.all([
        ...this.#servers.map((server) => server.close()),
        ...this.#controllers.map((controller) => controller.stop()),
      ]);
      watching.abort();
      await caches;
      this.#options.log.info({}, 'stopped');
    }
  }

  async #serve(signal: AbortSignal, stopping: Promise<unknown>): Promise<void> {
    const { webhook, healthAddress, metricsAddress, log } = this.#options;
    const controllers = this.#options.controllers.map(({ controller }) => controller);
    if (healthAddress) this.#servers.push(await serveHealth(healthAddress, () => this.#ready && !signal.aborted));
    if (metricsAddress) this.#servers.push(await serveMetrics(metricsAddress, this.#metrics));
    // A gate whose object cannot be read is off, so it does not hold up the start.
    const needed = watchesOf(controllers.map((controller) => ({ ...controller, gates: new Map() })));
    await Promise.race([this.#view.synced(new Set(needed.keys())), stopping]);
    if (signal.aborted) return;
    for (const gate of controllers.flatMap(({ gates }) => [...gates.values()])) this.#gates.follow(gate, this.#view);
    if (webhook && controllers.some(({ guards }) => guards.length > 0)) {
      const review = (request: AdmissionRequest): Promise<string | undefined> => this.#review(request);
      const server = await serveAdmission({ ...webhook, review, log, signal, metrics: this.#metrics });
      if (server) this.#servers.push(server);
    }
    for (const controller of this.#options.dryRun ? [] : this.#controllers) {
      const server = await controller.serve();
      if (server) this.#servers.push(server);
    }
    this.#ready = true;
    log.info({ controllers: controllers.map(({ name }) => name) }, 'ready');
  }

  /** Resolves once all work has stopped, at the signal or on losing the Lease. */
  async #lead(signal: AbortSignal, stopping: Promise<unknown>): Promise<void> {
    const lease = this.#lease;
    await lease?.acquire(signal);
    const keeping = new AbortController();
    const lost = lease?.keep(keeping.signal) ?? once(keeping.signal, 'abort');
    const ending = Promise.race([stopping, lost]);
    // The caches may be older than the last leader's writes.
    if (lease && !signal.aborted) await Promise.race([this.#view.relist(), ending]);
    if (!signal.aborted && lease?.isHeld() !== false) {
      this.#options.log.info({ identity: this.#options.lease?.identity }, 'leading');
      for (const controller of this.#controllers) controller.start();
    }
    await ending;
    await this.#drain(signal.aborted ? GRACE_MS[lease ? 'elected' : 'alone'] : 0);
    keeping.abort();
    await lost;
    await lease?.release();
  }

  /** Past the grace time no pass may act again. What it has sent is like a call before a crash: the successor waits for it. */
  async #drain(graceMs: number): Promise<void> {
    const drained = Promise.all(this.#controllers.map((controller) => controller.drain())).then(() => true);
    if (!(await Promise.race([drained, sleep(graceMs, false, { ref: false })])))
      this.#options.log.warn({}, 'abandoning the passes that still run');
    this.#abandoned = true;
    for (const controller of this.#controllers) controller.abortCalls();
  }

  async #review(request: AdmissionRequest): Promise<string | undefined> {
    const denials = await Promise.all(this.#controllers.flatMap((controller) => controller.review(request)));
    return denials.find((denial) => denial !== undefined);
  }
}
