import { setMaxListeners } from 'node:events';
import { appendFileSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../project/loadProject.js';
import { type Installation, defaultInstallation, ownNamespaceOf, webhookGuards } from '../synth/installation.js';
import { type Extender, extendersOf } from '../synth/extenders.js';
import { schedulerConfiguration } from '../synth/scheduler.js';
import { agentsOf } from '../table/agent.js';
import type { KubeObject } from '../object/json.js';
import type { Controller, Project, Resource } from '../table/model.js';
import { messageOf } from '../text/messageOf.js';
import { findBinaries } from './binaries/findBinaries.js';
import { ChildProgram } from './ChildProgram.js';
import { ControlPlane } from './ControlPlane.js';
import { freePort } from './freePort.js';
import { Installer } from './install.js';
import { loadPlugins } from './loadPlugins.js';
import { NamedCluster } from './NamedCluster.js';
import type { DevContext, DevPlugin, StandIns } from './plugin.js';
import { runStandInLoop } from './standInLoop.js';
import { waitFor } from './waitFor.js';
import { claimWorkspace } from './workspace.js';

export const INTERLOCK: readonly string[] = [process.execPath, join(PACKAGE_ROOT, 'bin', 'interlock.js')];

/** Ahead of the user's kubeconfig in `KUBECONFIG`, it chooses the context and leaves that file as it is. */
const CONTEXT_FILE = 'context.kubeconfig';

export interface DevOptions {
  root: string;
  project: Project;
  controllers: readonly Controller[];
  dir: string;
  binaries?: string | undefined;
  /** A cluster of the user's, and what the installation is called there. */
  named?: { kubeconfig: string; context?: string | undefined; name: string; takeOver: boolean } | undefined;
  /** The Effects that their models play. */
  fake?: readonly string[] | undefined;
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
  /** In a cluster of the user's, the context of that kubeconfig. */
  context?: string;
  kubectl: string;
  run: string[];
  /** The argv of each agent, by name. */
  agents: Record<string, string[]>;
  metrics: string;
  health: string;
  auditLog: string | null;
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
  cluster!: ControlPlane | NamedCluster;
  info!: DevInfo;
  readonly #options: DevOptions;
  readonly #ending = new AbortController();
  readonly #workspace: ReturnType<typeof claimWorkspace>;
  readonly #helpers: ChildProgram[] = [];
  readonly #loops: Promise<void>[] = [];
  #controller: ChildProgram | undefined;
  #installer: Installer | undefined;
  #installation!: Installation;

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

  /** The files for `KUBECONFIG` that lead kubectl to this cluster. */
  get kubeconfigs(): string[] {
    return [...(this.#options.named?.context ? [this.#path(CONTEXT_FILE)] : []), this.cluster.kubeconfig];
  }

  get fakeDir(): string {
    return this.#path('fakes');
  }

  /** Starts everything but the controller. Call `stop` afterwards, even if this fails. */
  async start(): Promise<void> {
    const { root, project, controllers, admissionPolicies = true, named, fake, say } = this.#options;
    const agents = agentsOf(project, controllers).map(({ name }) => name);
    const running = [...controllers.map(({ name }) => name), ...agents];
    const plugins = await loadPlugins(root, running);
    const kubectl = named ? await this.#connect(named, plugins) : await this.#startControlPlane();
    const { cluster, signal } = this;

    say('Applying the manifests...');
    const [webhook, metrics, health] = [await freePort(), await freePort(), await freePort()].map(
      (port) => `127.0.0.1:${port}`,
    );
    const standInKinds = new Set([...plugins.values()].flatMap((plugin) => plugin.standInKinds ?? []));
    const settings = Object.fromEntries(
      controllers.flatMap(({ name }) =>
        Object.entries(plugins.get(name)?.settings ?? {}).map(([key, value]) => [`${name}.${key}`, value]),
      ),
    );
    const naming = named && { name: named.name, namespace: ownNamespaceOf(named.name) };
    this.#installation = { ...defaultInstallation(controllers), ...naming, admissionPolicies, settings };
    this.#installer = new Installer(cluster.client, {
      standIns: [...standInKinds].map((kind) => this.#resource(kind)),
      webhookUrl: named ? undefined : `https://${webhook}/validate`,
      takeOver: named?.takeOver ?? true,
      signal,
    });
    await this.#install(project);
    cluster.writeKubeconfig(this.#path('controller.kubeconfig'), await this.#installer.token(this.#installation));

    const extenders = cluster instanceof ControlPlane ? await this.#completeControlPlane(cluster) : [];
    const all = new Map<string, StandIns>();
    for (const [name, plugin] of plugins) {
      const started = await plugin.start(this.#contextFor(name, all));
      all.set(name, started);
      this.standIns.set(name, running.includes(name) ? started : { addresses: started.addresses });
    }
    this.info = {
      kubeconfig: cluster.kubeconfig,
      ...(cluster instanceof NamedCluster && { context: cluster.context }),
      kubectl,
      auditLog: cluster instanceof ControlPlane ? cluster.auditLog : null,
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
        `--webhook-bind-address=${named ? 0 : webhook}`,
        `--metrics-bind-address=${metrics}`,
        `--health-probe-bind-address=${health}`,
        ...Object.entries(settings).map(([setting, value]) => `--set=${setting}=${value}`),
        ...extenders.map(({ setting, port }) => `--set=${setting}=127.0.0.1:${port}`),
        ...(fake ? [`--fake=${fake.join(',')}`, `--fake-dir=${this.fakeDir}`] : []),
        ...(admissionPolicies ? [] : ['--admission-policies=false']),
      ]),
    };
  }

  /** Writes `dev.json` in one step, so that whoever waits for it never reads half. */
  publish(): void {
    writeFileSync(this.#path('dev.json'), `${JSON.stringify(this.info, null, 2)}\n`);
    renameSync(this.#path('dev.json'), join(this.#options.dir, 'dev.json'));
  }

  /** By default its end is the end of everything. */
  async startController(
    moreFlags: readonly string[] = [],
    onCrash: (error: Error) => void = (error) => this.#ending.abort(error),
  ): Promise<ChildProgram> {
    const crashed = new AbortController();
    const controller = new ChildProgram(
      'the controller',
      [...this.info.run, ...moreFlags],
      this.controllerLog,
      (error) => {
        crashed.abort(error);
        onCrash(error);
      },
    );
    this.#controller = controller;
    await waitFor('the controller', async () => (await fetch(`${this.info.health}/readyz`)).ok, {
      signal: AbortSignal.any([this.signal, crashed.signal]),
    });
    return controller;
  }

  /** Applies the manifests of the project as it is now, and starts its controller again. A crash then waits for the next change. */
  async reload(project: Project): Promise<void> {
    const controllers = this.#installation.controllers.flatMap(({ name }) => project.controllers.get(name) ?? []);
    if (controllers.length < this.#installation.controllers.length)
      throw new Error('a controller is gone. Start again.');
    this.#installation = { ...this.#installation, controllers };
    await this.#install(project);
    if (!this.#controller) return;
    await this.stopController('SIGTERM');
    let ready = false;
    await this.startController([], ({ message }) => ready && this.#options.say(message));
    ready = true;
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
    const { named, say } = this.#options;
    if (named)
      await this.#installer
        ?.uninstall()
        .catch((error: unknown) => say(`Cannot remove ${named.name} from the cluster: ${messageOf(error)}`));
    await Promise.all([
      ...this.#helpers.map((helper) => helper.stop('SIGKILL')),
      (this.cluster as ControlPlane | undefined)?.stop(),
    ]);
    await Promise.all(this.#loops);
    this.#workspace.release();
  }

  /** Returns the path of kubectl. */
  async #startControlPlane(): Promise<string> {
    const { root, binaries: folder, say } = this.#options;
    const { signal } = this;
    const binaries = await findBinaries({
      folder,
      spareCache: join(root, '.interlock', 'cache'),
      env: process.env,
      say,
      signal,
    });
    say('Starting etcd and kube-apiserver...');
    const onCrash = (error: Error): void => this.#ending.abort(error);
    const plane = (this.cluster = new ControlPlane({ binaries, dir: this.#path('control-plane'), signal, onCrash }));
    await plane.start();
    return join(binaries, 'kubectl');
  }

  /** The scheduler runs only for controllers that extend it. No pod of ours is scheduled here, so it is the default one. */
  async #completeControlPlane(plane: ControlPlane): Promise<Extender[]> {
    this.#options.say('Starting kube-controller-manager and the stand-ins...');
    await plane.startControllerManager(this.#options.controllerManagerFlags);
    const extenders = extendersOf({ controllers: this.#options.controllers, settings: {} });
    for (const extender of extenders) extender.port = await freePort();
    if (extenders.length > 0) plane.startScheduler(schedulerConfiguration('default-scheduler', '127.0.0.1', extenders));
    return extenders;
  }

  /** Returns the name of kubectl. */
  async #connect(
    { kubeconfig, context }: NonNullable<DevOptions['named']>,
    plugins: ReadonlyMap<string, DevPlugin>,
  ): Promise<string> {
    const [intruder] = [
      ...[...plugins].filter(([, plugin]) => plugin.needsOwnCluster ?? plugin.standInKinds).map(([name]) => name),
      ...this.#options.controllers.filter(({ schedulerExtender }) => schedulerExtender).map(({ name }) => name),
    ];
    if (intruder) throw new Error(`the stand-ins of ${intruder} need a cluster of their own. Leave out --kubeconfig.`);
    this.cluster = await NamedCluster.connect(kubeconfig, context, this.signal);
    if (context) writeFileSync(this.#path(CONTEXT_FILE), JSON.stringify({ 'current-context': context }));
    this.#options.say(`Using the cluster at ${this.cluster.url}`);
    return 'kubectl';
  }

  async #install(project: Project): Promise<void> {
    const { named, say } = this.#options;
    await this.#installer?.install(project, this.#installation);
    for (const { name } of named ? webhookGuards(this.#installation) : [])
      say(`The guard ${name} is off: it is a webhook, and that cluster cannot call this machine.`);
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
      ...[`--namespace=${this.#installation.namespace}`, ...addresses, ...configuration, ...runFlags],
    ];
  }

  #contextFor(name: string, started: ReadonlyMap<string, StandIns>): DevContext {
    const { signal } = this;
    const { client, url, certificate } = this.cluster;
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
