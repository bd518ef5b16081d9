import { setMaxListeners } from 'node:events';
import { appendFileSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../runtime/loadProject.js';
import { DEFAULT_NAMESPACE, defaultInstallation } from '../synth/installation.js';
import { type Extender, extendersOf, schedulerConfiguration } from '../synth/scheduler.js';
import { agentsOf } from '../table/agent.js';
import type { KubeObject } from '../table/json.js';
import type { Controller, Project, Resource } from '../table/model.js';
import { messageOf } from '../table/problem.js';
import { findBinaries } from './binaries/findBinaries.js';
import { ChildProgram } from './ChildProgram.js';
import { ControlPlane } from './ControlPlane.js';
import { freePort } from './freePort.js';
import { install } from './install.js';
import { loadPlugins } from './loadPlugins.js';
import type { DevContext, StandIns } from './plugin.js';
import { runStandInLoop } from './standInLoop.js';
import { waitFor } from './waitFor.js';
import { claimWorkspace } from './workspace.js';

const INTERLOCK = [process.execPath, join(PACKAGE_ROOT, 'bin', 'interlock.js')];

export interface DevOptions {
  root: string;
  project: Project;
  controllers: readonly Controller[];
  dir: string;
  binaries?: string | undefined;
  /** As in `interlock.yaml`. */
  admissionPolicies?: boolean;
  /** Further flags for `interlock run`. */
  runFlags?: readonly string[];
  controllerManagerFlags?: readonly string[];
  signal?: AbortSignal;
  say: (line: string) => void;
}

/** The content of `dev.json`. */
export interface DevInfo {
  kubeconfig: string;
  kubectl: string;
  run: string[];
  /** The argv of each agent, by name. */
  agents: Record<string, string[]>;
  metrics: string;
  health: string;
  auditLog: string;
  simulator: string | null;
  grpc: string | null;
  extender: string | null;
}

/** A control plane with the manifests applied, each controller's stand-ins, and the controller's own process. */
export class DevCluster {
  /** Aborts when the cluster stops. If one of its processes ended unasked, that is the reason. */
  readonly signal: AbortSignal;
  readonly standIns = new Map<string, StandIns>();
  /** Both are set by `start`. */
  controlPlane!: ControlPlane;
  info!: DevInfo;
  readonly #options: DevOptions;
  readonly #ending = new AbortController();
  readonly #workspace: ReturnType<typeof claimWorkspace>;
  readonly #helpers: ChildProgram[] = [];
  readonly #loops: Promise<void>[] = [];
  #controller: ChildProgram | undefined;

  constructor(options: DevOptions) {
    this.#options = options;
    this.#workspace = claimWorkspace(options.dir);
    this.signal = this.#ending.signal;
    setMaxListeners(0, this.signal);
    if (options.signal?.aborted) this.#ending.abort();
    options.signal?.addEventListener('abort', () => this.#ending.abort());
  }

  get controllerLog(): string {
    return this.#path('controller.log');
  }

  /** Starts everything but the controller. Call `stop` afterwards, even if this fails. */
  async start(): Promise<void> {
    const { root, project, controllers, admissionPolicies = true, say } = this.#options;
    const { signal } = this;
    const spareCache = join(root, '.interlock', 'cache');
    const binaries = await findBinaries({ folder: this.#options.binaries, spareCache, env: process.env, say, signal });
    say('Starting etcd and kube-apiserver...');
    this.controlPlane = new ControlPlane({
      binaries,
      dir: this.#path('control-plane'),
      signal,
      onCrash: (error) => this.#ending.abort(error),
    });
    await this.controlPlane.start();

    say('Applying the manifests...');
    const agents = agentsOf(project, controllers).map(({ name }) => name);
    const running = [...controllers.map(({ name }) => name), ...agents];
    const plugins = await loadPlugins(root, running);
    const [webhook, metrics, health] = [await freePort(), await freePort(), await freePort()].map(
      (port) => `127.0.0.1:${port}`,
    );
    const standInKinds = new Set([...plugins.values()].flatMap((plugin) => plugin.standInKinds ?? []));
    const settings = Object.fromEntries(
      controllers.flatMap(({ name }) =>
        Object.entries(plugins.get(name)?.settings ?? {}).map(([key, value]) => [`${name}.${key}`, value]),
      ),
    );
    const token = await install(
      this.controlPlane.client,
      project,
      { ...defaultInstallation(controllers), admissionPolicies, settings },
      {
        standIns: [...standInKinds].map((kind) => this.#resource(kind)),
        webhookUrl: `https://${webhook}/validate`,
        signal,
      },
    );
    this.controlPlane.writeKubeconfig(this.#path('controller.kubeconfig'), token);

    say('Starting kube-controller-manager and the stand-ins...');
    await this.controlPlane.startControllerManager(this.#options.controllerManagerFlags);
    const extenders = await this.#startScheduler();
    const all = new Map<string, StandIns>();
    for (const [name, plugin] of plugins) {
      const started = await plugin.start(this.#contextFor(name, all));
      all.set(name, started);
      this.standIns.set(name, running.includes(name) ? started : { addresses: started.addresses });
    }
    this.info = {
      kubeconfig: this.controlPlane.kubeconfig,
      kubectl: join(binaries, 'kubectl'),
      auditLog: this.controlPlane.auditLog,
      metrics: `http://${metrics}/metrics`,
      health: `http://${health}`,
      simulator: null,
      grpc: null,
      extender: extenders[0] ? `http://127.0.0.1:${extenders[0].port}/filter` : null,
      ...Object.fromEntries([...this.standIns.values()].flatMap(({ addresses = {} }) => Object.entries(addresses))),
      // An agent with no stand-ins would act on this machine.
      agents: Object.fromEntries(
        agents.filter((name) => plugins.has(name)).map((name) => [name, this.#agentCommand(name)]),
      ),
      run: this.#runCommand([
        `--webhook-bind-address=${webhook}`,
        `--metrics-bind-address=${metrics}`,
        `--health-probe-bind-address=${health}`,
        ...Object.entries(settings).map(([setting, value]) => `--set=${setting}=${value}`),
        ...extenders.map(({ setting, port }) => `--set=${setting}=127.0.0.1:${port}`),
        ...(admissionPolicies ? [] : ['--admission-policies=false']),
      ]),
    };
  }

  /** Writes `dev.json` in one step, so that whoever waits for it never reads half. */
  publish(): void {
    writeFileSync(this.#path('dev.json'), `${JSON.stringify(this.info, null, 2)}\n`);
    renameSync(this.#path('dev.json'), join(this.#options.dir, 'dev.json'));
  }

  async startController(moreFlags: readonly string[] = []): Promise<ChildProgram> {
    const onCrash = (error: Error): void => this.#ending.abort(error);
    const controller = new ChildProgram(
      'the controller',
      [...this.info.run, ...moreFlags],
      this.controllerLog,
      onCrash,
    );
    this.#controller = controller;
    await waitFor('the controller', async () => (await fetch(`${this.info.health}/readyz`)).ok, {
      signal: this.signal,
    });
    return controller;
  }

  startAgents(): void {
    for (const [name, argv] of Object.entries(this.info.agents)) this.#spawn(name, argv, this.#path(`${name}.log`));
  }

  async stopController(signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    await this.#controller?.stop(signal);
  }

  async stop(): Promise<void> {
    this.#ending.abort();
    await this.stopController('SIGTERM');
    await Promise.all([
      ...this.#helpers.map((helper) => helper.stop('SIGKILL')),
      (this.controlPlane as ControlPlane | undefined)?.stop(),
    ]);
    await Promise.all(this.#loops);
    this.#workspace.release();
  }

  /** Only for controllers that extend it. No pod of ours is scheduled here, so it is the default scheduler. */
  async #startScheduler(): Promise<Extender[]> {
    const extenders = extendersOf({ controllers: this.#options.controllers, settings: {} });
    for (const extender of extenders) extender.port = await freePort();
    if (extenders.length > 0)
      this.controlPlane.startScheduler(schedulerConfiguration('default-scheduler', '127.0.0.1', extenders));
    return extenders;
  }

  #path(...parts: string[]): string {
    return join(this.#workspace.state, ...parts);
  }

  #resource(kind: string): Resource {
    const resource = this.#options.project.resources.get(kind);
    if (!resource) throw new Error(`schema/ does not declare the kind ${kind}`);
    return resource;
  }

  #spawn(name: string, argv: readonly string[], log: string): void {
    this.#helpers.push(new ChildProgram(name, argv, log, (error) => this.#ending.abort(error)));
  }

  #configurationOf(name: string): string[] {
    const { settings = {}, featureGates = {} } = this.standIns.get(name) ?? {};
    return [
      ...Object.entries(settings).map(([setting, value]) => `--set=${name}.${setting}=${value}`),
      ...Object.entries(featureGates).map(([gate, value]) => `--feature-gates=${gate}=${value}`),
    ];
  }

  /** The stand-ins' settings come last, so that no flag can point the agent at this machine. */
  #agentCommand(name: string): string[] {
    const { root, runFlags = [] } = this.#options;
    const given = runFlags.filter((flag) => flag.startsWith(`--set=${name}.`));
    return [...INTERLOCK, 'agent', name, `--project=${root}`, ...given, ...this.#configurationOf(name)];
  }

  #runCommand(addresses: readonly string[]): string[] {
    const { root, controllers, runFlags = [] } = this.#options;
    const configuration = controllers.flatMap(({ name }) => this.#configurationOf(name));
    return [
      ...[...INTERLOCK, 'run', `--project=${root}`],
      ...[
        `--kubeconfig=${this.#path('controller.kubeconfig')}`,
        `--controllers=${controllers.map(({ name }) => name).join(',')}`,
      ],
      ...[`--namespace=${DEFAULT_NAMESPACE}`, ...addresses, ...configuration, ...runFlags],
    ];
  }

  #contextFor(name: string, started: ReadonlyMap<string, StandIns>): DevContext {
    const { signal } = this;
    const { client, url, certificate } = this.controlPlane;
    const dir = this.#path(name);
    mkdirSync(dir);
    const onError = (error: unknown): void => appendFileSync(join(dir, 'stand-ins.log'), `${messageOf(error)}\n`);
    return {
      dir,
      client,
      apiServer: { url, ca: certificate },
      signal,
      freePort,
      needed: (controller) => started.get(controller) ?? {},
      resource: (kind) => this.#resource(kind),
      spawn: (helper, argv) => this.#spawn(helper, argv, join(dir, `${helper}.log`)),
      onEach: (kind, work) =>
        void this.#loops.push(
          runStandInLoop(client, this.#resource(kind), work as (object: KubeObject) => Promise<void>, {
            signal,
            onError,
          }),
        ),
    };
  }
}
