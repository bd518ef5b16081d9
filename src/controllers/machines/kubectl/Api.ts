import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, connect } from 'kube-interlock';
import type { Machine } from '../../../../generated/resources/Machine.js';
import type { MachineConfiguration } from '../../../../generated/resources/MachineConfiguration.js';
import type { MachineConfigurationVersion } from '../../../../generated/resources/MachineConfigurationVersion.js';
import type { MachineOperation } from '../../../../generated/resources/MachineOperation.js';

export const GROUP = 'unbounded-kube.io';
const VERSION = 'v1alpha3';
const WATCH_AGAIN_MS = 1000;
const AS_PLUGIN = { fieldManager: 'kubectl-unbounded' };

export interface Kinds {
  Machine: Machine;
  MachineOperation: MachineOperation;
  MachineConfiguration: MachineConfiguration;
  MachineConfigurationVersion: MachineConfigurationVersion;
}
export type Kind = keyof Kinds;

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
}

type Failure = Error & { code?: unknown; reason?: unknown };
type Body = Parameters<Client['create']>[1];

function resourceOf(kind: Kind): Parameters<Client['get']>[0] {
  return { kind, apiVersion: `${GROUP}/${VERSION}`, plural: `${kind.toLowerCase()}s`, namespaced: false };
}

/** For a kind that it lacks, the server sends no Status. */
function isUnknownKind(error: unknown): boolean {
  return (error as Failure).code === 404 && !(error as Failure).reason;
}

export function messageOf(error: unknown): string {
  return isUnknownKind(error)
    ? `the cluster has no such kind in ${GROUP}; is the machines controller installed?`
    : (error as Error).message;
}

/** The four kinds, with the user's credentials. */
export class Api {
  readonly #client: Promise<Client>;

  constructor(flags: ClusterFlags) {
    this.#client = connect(flags);
  }

  async get<K extends Kind>(kind: K, name: string): Promise<Kinds[K]> {
    const [client, resource] = [await this.#client, resourceOf(kind)];
    if (/^\.{0,2}$/.test(name)) throw new Error(`"${name}" is not the name of a ${kind}`);
    const found = await client.get<Kinds[K]>(resource, { name });
    if (found) return found;
    // A list that selects nothing tells a missing object from a missing kind.
    await client.list(resource, { fieldSelector: 'metadata.name=' }).catch((error: unknown) => {
      if (isUnknownKind(error)) throw error;
    });
    throw new Error(`${resource.plural}.${GROUP} "${name}" not found`);
  }

  async list<K extends Kind>(kind: K): Promise<Kinds[K][]> {
    return (await (await this.#client).list(resourceOf(kind))).items as unknown as Kinds[K][];
  }

  async create<K extends Kind>(kind: K, object: object): Promise<Kinds[K]> {
    const body = { apiVersion: `${GROUP}/${VERSION}`, kind, ...object };
    return (await this.#client).create<Kinds[K]>(resourceOf(kind), body, AS_PLUGIN);
  }

  /** Applies the merge patch that `change` makes from the Machine, and does both again if someone else came between. */
  async changeMachine(
    name: string,
    change: (machine: Machine) => { metadata?: object; spec: object },
  ): Promise<Machine> {
    for (;;) {
      const machine = await this.get('Machine', name);
      const { metadata, spec } = change(machine);
      const body = { metadata: { ...metadata, resourceVersion: machine.metadata.resourceVersion }, spec } as Body;
      try {
        return await (await this.#client).patch<Machine>(resourceOf('Machine'), { name }, body, AS_PLUGIN);
      } catch (error) {
        if ((error as Failure).code !== 409) throw error;
      }
    }
  }

  /** Gives each state of the object to `isDone`, until that says so or throws. */
  async follow<K extends Kind>(
    kind: K,
    { metadata }: Kinds[K],
    isDone: (object: Kinds[K]) => boolean,
    timeoutMs: number,
  ): Promise<Kinds[K]> {
    if (timeoutMs > 0) {
      const late = sleep(timeoutMs, undefined, { ref: false }).then(() =>
        Promise.reject(new Error('gave up waiting; the request stands')),
      );
      return Promise.race([this.follow(kind, { metadata } as Kinds[K], isDone, 0), late]);
    }
    for await (const { object, deleted } of this.#states(kind, metadata.name)) {
      const same = object?.metadata.uid === metadata.uid;
      // With a short TTL, the deletion may be the first news of the end.
      if (same && isDone(object)) return object;
      if (deleted || !same) break;
    }
    throw new Error(`the ${kind} ${metadata.name} was deleted`);
  }

  /** Outlasts a broken watch, and a server that is away for a while. */
  async *#states<K extends Kind>(
    kind: K,
    name: string,
  ): AsyncGenerator<{ object: Kinds[K] | undefined; deleted: boolean }> {
    const [client, resource, scope] = [
      await this.#client,
      resourceOf(kind),
      { fieldSelector: `metadata.name=${name}` },
    ];
    for (; ; await sleep(WATCH_AGAIN_MS)) {
      const listed = await client.list(resource, scope).catch((error: Failure) => {
        if (Number(error.code) >= 400 && Number(error.code) < 500) throw error;
      });
      if (!listed) continue;
      yield { object: listed.items[0] as Kinds[K] | undefined, deleted: false };
      const changes = new PassThrough({ objectMode: true });
      const end = (): unknown => changes.end();
      void client
        .watch(resource, listed.version, scope, ({ type, object }) => {
          if (type !== 'BOOKMARK' && changes.writable) changes.write({ object, deleted: type === 'DELETED' });
        })
        .then(end, end);
      yield* changes;
    }
  }
}
