import { once, setMaxListeners } from 'node:events';
import { withFunctions } from '../engine/functions.js';
import { type Clock, sleep, systemClock, withTimeout } from '../kube/Clock.js';
import type { KubeClient } from '../kube/KubeClient.js';
import { Lease, type LeaseOptions } from '../kube/Lease.js';
import { asRun, watchesOf } from '../table/analysis/access.js';
import { asAudited } from '../table/analysis/admission/audited.js';
import { migratedKindsOf } from '../table/analysis/migrated.js';
import { watchSelectorOf } from '../table/agent.js';
import { type Controller, type Resource, convertedBy } from '../table/model.js';
import type { ObjectName } from '../object/json.js';
import { messageOf } from '../text/messageOf.js';
import { type AdmissionOptions, serveAdmission } from './webhook/admissionServer.js';
import { type AdmissionRequest, type Answer, combinedAnswer } from './webhook/answers.js';
import { serveWithCertificate } from './webhook/serveWithCertificate.js';
import type { AdmissionThread } from './webhook/thread/AdmissionThread.js';
import { Audit } from './audit/Audit.js';
import { AppliedChildren } from './cluster/AppliedChildren.js';
import { cachedFormsOf } from './cluster/cachedForm.js';
import { Caches } from './cluster/Caches.js';
import type { CertificateSource } from './webhook/certificates.js';
import { ClusterView } from './cluster/ClusterView.js';
import { EventRecorder } from './observability/EventRecorder.js';
import { Gates } from './cluster/Gates.js';
import type { Server } from './effects/implementation.js';
import type { Address } from './listen.js';
import { Migrator } from './migration/Migrator.js';
import type { Logger } from './observability/log.js';
import { Metrics } from './observability/Metrics.js';
import { type LoadedController, RunningController } from './RunningController.js';
import { type Readiness, serveHealth, serveMetrics } from './observability/statusServers.js';
import type { Stepper } from './Stepper.js';
import { Wakeups } from './queue/Wakeups.js';
import { reportWatchFailures } from './observability/watchFailures.js';
import { Writer } from './cluster/Writer.js';

/** How long running passes get at a stop: inside a pod's 30 s, or so that a successor starts within 3 s. */
const GRACE_MS = { alone: 20_000, elected: 1000 };
const SERVE_AGAIN_MS = 5000;
/** How long a replica that converts waits for its caches before it is ready without them. */
const CACHES_FIRST_MS = 5000;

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
  /** Default: the system's. */
  clock?: Clock | undefined;
  stepper?: Stepper | undefined;
  /** The Deployment that gets an Event when a watch fails. */
  deployment?: ObjectName | undefined;
  lease?: LeaseOptions | undefined;
  dryRun?: boolean | undefined;
  /** The leader audits the stored objects, and gives its reports this name. */
  audit?: { name: string } | undefined;
  /** The leader moves stored objects to the storage version, once a CRD has been as it is for this long. */
  migration?: { delayMs: number } | undefined;
  webhook?:
    | {
        address: Address;
        certificate: CertificateSource;
        /** How long it goes on after a stop, while the Service's endpoints catch up. */
        lingerMs?: number;
        /** Default: it is served in this thread. */
        thread?: AdmissionThread | undefined;
      }
    | undefined;
  healthAddress?: Address | undefined;
  metricsAddress?: Address | undefined;
}

/**
 * One process: every replica caches and serves, and the one that holds the Lease runs tables and sweeps.
 * A controller that lacks a CRD, a permission or a port waits alone, and joins the others when it has what it needs.
 */
export class Runtime {
  readonly gates: Gates;
  readonly #options: RuntimeOptions;
  readonly #clock: Clock;
  readonly #metrics: Metrics;
  readonly #caches: Caches;
  readonly #events: EventRecorder;
  readonly #lease: Lease | undefined;
  readonly #controllers: RunningController[];
  readonly #audit: Audit | undefined;
  readonly #migrator: Migrator | undefined;
  readonly #servers: Server[] = [];
  /** What goes on in the background until the end of `run`. */
  readonly #tasks: Promise<void>[] = [];
  #ready: boolean = false;
  #awaitsCertificate: boolean = true;
  #abandoned: boolean = false;
  #hasCaches: boolean = false;
  /** Its lists may need a conversion, which the Service sends only to a ready replica. */
  #readyToConvert: boolean = false;

  constructor(options: RuntimeOptions) {
    const {
      client,
      featureGates,
      admissionPolicies,
      workers,
      log,
      lease,
      dryRun = false,
      clock = systemClock,
    } = options;
    const [wakeups, metrics] = [new Wakeups(), new Metrics(clock)];
    const controllers = options.controllers.map((loaded) => ({
      ...loaded,
      controller: asRun(loaded.controller, featureGates.keys(), admissionPolicies),
    }));
    // An agent has its process to itself.
    const agent = controllers.find(({ controller }) => controller.agent)?.controller;
    const running = controllers.map(({ controller }) => controller);
    const applied = new AppliedChildren(running);
    const formOf = cachedFormsOf(running, applied);
    const watches = [...watchesOf(running)].map(
      ([kind, watch]) =>
        [kind, { ...watch, form: formOf(kind), selector: agent && watchSelectorOf(agent, kind) }] as const,
    );
    const caches = new Caches(client, new Map(watches), wakeups, log, clock);
    this.#clock = clock;
    this.#metrics = metrics;
    this.#options = { ...options, controllers };
    this.#caches = caches;
    this.#events = new EventRecorder(client, clock);
    this.#lease =
      lease &&
      new Lease(client, lease, (error) => log.warn({ error: messageOf(error) }, 'cannot reach the Lease'), clock);
    const mayAct = (): boolean => !this.#abandoned && (this.#lease?.isHeld() ?? true);
    this.gates = new Gates(featureGates, wakeups, log);
    const world = {
      metrics,
      clock,
      mayAct,
      dryRun,
      recordsFailures: !agent,
      stepper: options.stepper,
      gates: this.gates,
      writer: new Writer(client, new ClusterView(client, caches, wakeups), applied),
      events: this.#events,
    };
    this.#controllers = controllers.map((loaded) => {
      const view = new ClusterView(client, caches, wakeups, loaded.controller);
      return new RunningController(loaded, { ...world, view }, { wakeups, workers, log });
    });
    this.#audit = this.#auditOf(options, mayAct);
    this.#audit?.addGauges(metrics);
    const migrated = migratedKindsOf(running);
    this.#migrator = options.migration && new Migrator({ ...options.migration, client, clock, log }, migrated);
    this.#migrator?.addGauges(metrics);
    client.onReply = (method, code) => metrics.requests.inc({ method, code: code || '<error>' });
    caches.addGauges(metrics);
    metrics.gauge('interlock_controller_ready', '0 while a controller waits for something.', ['controller'], () =>
      this.#controllers.map((it) => [{ controller: it.name }, Number(it.waitsFor().length === 0)]),
    );
    if (lease)
      metrics.gauge('leader_election_master_status', '1 on the leader.', ['name'], () => [
        [{ name: lease.name }, Number(mayAct())],
      ]);
  }

  /** From the controllers as they were given: it also takes the guards that this process does not serve. */
  #auditOf(
    { audit, client, controllers, featureGates, log }: RuntimeOptions,
    mayAct: () => boolean,
  ): Audit | undefined {
    if (!audit) return undefined;
    const audited = controllers.map(({ controller }, at) =>
      withFunctions(asAudited(controller, featureGates.keys()), (this.#controllers[at] as RunningController).functions),
    );
    if (audited.every(({ guards }) => guards.length === 0)) return undefined;
    const options = { ...audit, controllers: audited, fixedGates: featureGates, mayAct };
    return new Audit({ client, log, clock: this.#clock, watchNamespaces: audited[0]?.watchNamespaces }, options);
  }

  get ready(): boolean {
    return this.#ready;
  }

  /** Runs until the signal, then lets the running passes end. Rejects if a server cannot start or the Lease is lost. */
  async run(signal: AbortSignal): Promise<void> {
    const stopping = signal.aborted ? Promise.resolve() : once(signal, 'abort');
    const watching = new AbortController();
    setMaxListeners(0, watching.signal);
    const { deployment, dryRun, log } = this.#options;
    this.#tasks.push(this.#caches.run(watching.signal));
    if (deployment && !dryRun)
      this.#tasks.push(
        reportWatchFailures(this.#caches, this.#events, deployment, {
          log,
          clock: this.#clock,
          signal: watching.signal,
        }),
      );
    try {
      await this.#serve(signal, stopping, watching.signal);
      if (!signal.aborted) await this.#lead(signal, stopping);
      const lost = !signal.aborted;
      this.#ready = this.#readyToConvert = false;
      if (this.#options.webhook?.lingerMs) await sleep(this.#clock, this.#options.webhook.lingerMs);
      if (lost) throw new Error('lost the Lease, so another replica may be acting');
    } finally {
      this.#ready = false;
      watching.abort();
      await Promise.all(this.#tasks);
      await Promise.all([
        ...this.#servers.map((server) => server.close()),
        ...this.#controllers.map((controller) => controller.stop()),
      ]);
      log.info({}, 'stopped');
    }
  }

  async #serve(signal: AbortSignal, stopping: Promise<unknown>, ended: AbortSignal): Promise<void> {
    const { healthAddress, metricsAddress, dryRun, log } = this.#options;
    if (healthAddress) this.#servers.push(await serveHealth(healthAddress, () => this.#readiness(signal)));
    if (metricsAddress) this.#servers.push(await serveMetrics(metricsAddress, this.#metrics));
    // A controller that is only slow is waited for, or a new pod would get requests before it can answer them.
    const views = this.#controllers.map(({ view }) => view);
    const canStart = (): boolean => views.every((view) => view.isAnswered()) && views.some((view) => view.isUsable());
    const cached = Promise.race([this.#caches.until(canStart), stopping]);
    const converts = this.#webhook !== undefined && this.#converted.length > 0;
    if (converts) {
      await this.#serveWebhook(signal);
      await withTimeout(this.#clock, CACHES_FIRST_MS, cached, () => undefined);
      this.#readyToConvert = true;
    }
    await cached;
    if (signal.aborted) return;
    for (const controller of this.#controllers) controller.followGates();
    this.#hasCaches = true;
    const feeding = this.#webhook?.thread?.feed(this.#caches, this.#compiled, this.#clock, ended);
    if (feeding) this.#tasks.push(feeding);
    if (!converts) await this.#serveWebhook(signal);
    if (!dryRun) await this.#serveControllers(ended);
    this.#ready = true;
    log.info({ controllers: this.#controllers.map(({ name }) => name) }, 'ready');
  }

  async #serveWebhook(signal: AbortSignal): Promise<void> {
    const webhook = this.#webhook;
    if (!webhook) return;
    const { log } = this.#options;
    const options: AdmissionOptions = {
      address: webhook.address,
      review: (request, mutation) => this.#review(request, mutation),
      converted: this.#converted,
      onAnswered: ({ webhook, code, seconds }) => {
        this.#metrics.reviews.inc({ webhook, code });
        this.#metrics.reviewTime.observe({ webhook }, seconds);
      },
      log,
    };
    const server = await serveWithCertificate(
      webhook.certificate,
      (pair) => webhook.thread?.serve(pair, options) ?? serveAdmission(pair, options),
      { log, clock: this.#clock, signal },
    );
    if (server) this.#servers.push(server);
    this.#awaitsCertificate = false;
  }

  get #compiled(): Controller[] {
    return this.#options.controllers.map(({ controller }) => controller);
  }

  get #converted(): Resource[] {
    return convertedBy(this.#compiled);
  }

  /** Undefined if there is no guard, mutation or conversion to serve. */
  get #webhook(): RuntimeOptions['webhook'] {
    const { webhook, controllers } = this.#options;
    const admits = controllers.some(({ controller }) => controller.guards.length + controller.mutations.length > 0);
    return admits || this.#converted.length > 0 ? webhook : undefined;
  }

  /** A controller whose server cannot start keeps trying. Only if that goes for all of them does the process fail. */
  async #serveControllers(ended: AbortSignal): Promise<void> {
    const results = await Promise.allSettled(this.#controllers.map((controller) => controller.serve()));
    if (results.every(({ status }) => status === 'rejected')) throw (results[0] as PromiseRejectedResult).reason;
    const keepTrying = async (controller: RunningController, error: unknown): Promise<void> => {
      this.#options.log.error({ controller: controller.name, error: messageOf(error) }, 'cannot serve; trying again');
      for (let serving = false; !serving && (await sleep(this.#clock, SERVE_AGAIN_MS, ended));)
        serving = await controller.serve().then(
          () => true,
          () => false,
        );
    };
    for (const [index, controller] of this.#controllers.entries()) {
      const result = results[index];
      if (result?.status === 'rejected') this.#tasks.push(keepTrying(controller, result.reason));
    }
  }

  #readiness(signal: AbortSignal): Readiness {
    const admission = { name: 'admission', waitsFor: this.#awaitsCertificate ? ['it is not served yet'] : [] };
    const controllers = this.#controllers.map((it) => ({ name: it.name, waitsFor: it.waitsFor() }));
    // Out of the Service, its requests go to a replica that can still reach the API server.
    const cutOff = this.#controllers.every(({ view }) => view.isCutOff());
    return {
      ready: !signal.aborted && (this.#readyToConvert || (this.#ready && !cutOff)),
      checks: [...controllers, ...(this.#webhook ? [admission] : [])],
    };
  }

  /** Resolves once all work has stopped, at the signal or on losing the Lease. */
  async #lead(signal: AbortSignal, stopping: Promise<unknown>): Promise<void> {
    const lease = this.#lease;
    await lease?.acquire(signal);
    const keeping = new AbortController();
    const lost = lease?.keep(keeping.signal) ?? once(keeping.signal, 'abort');
    const ending = Promise.race([stopping, lost]);
    const leads = (): boolean => !signal.aborted && lease?.isHeld() !== false;
    if (leads()) {
      // The caches may be older than the last leader's writes.
      const relisted = lease && this.#caches.relist();
      let announced = false;
      const join = async (controller: RunningController): Promise<void> => {
        await controller.view.untilUsable(relisted);
        if (!leads()) return;
        if (!announced) this.#options.log.info({ identity: this.#options.lease?.identity }, 'leading');
        announced = true;
        controller.start();
      };
      for (const controller of this.#controllers) void join(controller);
    }
    const leading = new AbortController();
    setMaxListeners(0, leading.signal);
    for (const task of [this.#audit, this.#migrator]) if (task && leads()) this.#tasks.push(task.run(leading.signal));
    await ending;
    leading.abort();
    await this.#drain(signal.aborted ? GRACE_MS[lease ? 'elected' : 'alone'] : 0);
    keeping.abort();
    await lost;
    await lease?.release();
  }

  /** Past the grace time no pass may act again. What it has sent is like a call before a crash: the successor waits for it. */
  async #drain(graceMs: number): Promise<void> {
    const drained = Promise.all(this.#controllers.map((controller) => controller.drain())).then(() => true);
    if (!(await withTimeout(this.#clock, graceMs, drained, () => false)))
      this.#options.log.warn({}, 'abandoning the passes that still run');
    this.#abandoned = true;
    for (const controller of this.#controllers) controller.abortCalls();
  }

  async #review(request: AdmissionRequest, mutation: string | undefined): Promise<Answer> {
    if (!this.#hasCaches) return { verdict: { type: 'unavailable', message: 'this replica has no caches yet' } };
    const asked = this.#controllers.flatMap((controller) => controller.review(request, mutation));
    return combinedAnswer(await Promise.all(asked), mutation);
  }
}
