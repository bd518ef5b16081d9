import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { KubeObject } from '../object/json.js';
import type { Project, Resource } from '../table/model.js';
import { messageOf } from '../text/messageOf.js';
import { ChildProgram } from './ChildProgram.js';
import type { Cluster } from './clusters.js';
import { freePort } from './freePort.js';
import type { DevContext, DevPlugin, StandIns } from './plugin.js';
import { runStandInLoop } from './standInLoop.js';

interface StandInOptions {
  project: Project;
  /** Each plugin gets a folder under this one. */
  dir: string;
  /** Ends the control loops. */
  signal: AbortSignal;
  onCrash: (error: Error) => void;
}

/** Starts the controllers' dev plugins, and owns the processes and control loops that they ask for. */
export class StandInRunner {
  readonly #options: StandInOptions;
  readonly #started = new Map<string, StandIns>();
  readonly #processes: ChildProgram[] = [];
  readonly #loops: Promise<void>[] = [];

  constructor(options: StandInOptions) {
    this.#options = options;
  }

  /** The kinds that the plugins want installed as CRDs that accept anything. */
  kindsOf(plugins: Iterable<DevPlugin>): Resource[] {
    const kinds = new Set([...plugins].flatMap((plugin) => plugin.standInKinds ?? []));
    return [...kinds].map((kind) => this.#resource(kind));
  }

  /** The plugins in its `needs` must have been started. */
  async start(name: string, plugin: DevPlugin, cluster: Cluster): Promise<StandIns> {
    const standIns = await plugin.start(this.#contextFor(name, cluster));
    this.#started.set(name, standIns);
    return standIns;
  }

  spawn(name: string, argv: readonly string[], log: string): void {
    this.#processes.push(new ChildProgram(name, argv, log, this.#options.onCrash));
  }

  /** Abort the signal first, or this waits for ever on the control loops. */
  async stop(): Promise<void> {
    await Promise.all([...this.#processes.map((child) => child.stop('SIGKILL')), ...this.#loops]);
  }

  #resource(kind: string): Resource {
    const resource = this.#options.project.resources.get(kind);
    if (!resource) throw new Error(`schema/ does not declare the kind ${kind}`);
    return resource;
  }

  #contextFor(name: string, { client, url, certificate }: Cluster): DevContext {
    const { signal } = this.#options;
    const dir = join(this.#options.dir, name);
    mkdirSync(dir);
    const onError = (error: unknown): void => appendFileSync(join(dir, 'stand-ins.log'), `${messageOf(error)}\n`);
    return {
      dir,
      client,
      apiServer: { url, ca: certificate },
      signal,
      freePort,
      needed: (controller) => this.#started.get(controller) ?? {},
      resource: (kind) => this.#resource(kind),
      spawn: (helper, argv) => this.spawn(helper, argv, join(dir, `${helper}.log`)),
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
