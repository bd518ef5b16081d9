import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiException,
  CustomObjectsApi,
  KubeConfig,
  PatchStrategy,
  Watch,
  setHeaderOptions,
} from '@kubernetes/client-node';
import type { Machine } from '../../../../generated/resources/Machine.js';
import type { MachineConfiguration } from '../../../../generated/resources/MachineConfiguration.js';
import type { MachineConfigurationVersion } from '../../../../generated/resources/MachineConfigurationVersion.js';
import type { MachineOperation } from '../../../../generated/resources/MachineOperation.js';

export const GROUP = 'unbounded-kube.io';
const VERSION = 'v1alpha3';
const WATCH_AGAIN_MS = 1000;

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

function placeOf(kind: Kind): { group: string; version: string; plural: string } {
  return { group: GROUP, version: VERSION, plural: `${kind.toLowerCase()}s` };
}

/** The server's own sentence, without the library's dump of the reply. */
export function messageOf(error: unknown): string {
  if (!(error instanceof ApiException)) return (error as Error).message;
  try {
    return (JSON.parse(String(error.body)) as { message: string }).message;
  } catch {
    return error.code === 404
      ? `the cluster has no such kind in ${GROUP}; is the machines controller installed?`
      : `HTTP ${error.code}`;
  }
}

/** As kubectl does it: the first file that has a name or a current context wins. The library refuses a repeated name. */
function merged(files: readonly string[]): Parameters<KubeConfig['loadFromOptions']>[0] {
  const configs = files.map((file) => {
    const config = new KubeConfig();
    config.loadFromFile(file);
    return config;
  });
  return {
    clusters: configs.flatMap(({ clusters }) => clusters),
    users: configs.flatMap(({ users }) => users),
    contexts: configs.flatMap(({ contexts }) => contexts),
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext,
  };
}

/** The four kinds, with the user's credentials. */
export class Api {
  readonly #config = new KubeConfig();
  readonly #objects: CustomObjectsApi;

  constructor({ kubeconfig, context }: ClusterFlags) {
    if (kubeconfig && !existsSync(kubeconfig)) throw new Error(`there is no file ${kubeconfig}`);
    const files = kubeconfig ? [kubeconfig] : process.env.KUBECONFIG?.split(delimiter).filter(Boolean);
    if (files?.length) this.#config.loadFromOptions(merged(files.filter((file) => existsSync(file))));
    else this.#config.loadFromDefault();
    if (context && !this.#config.getContextObject(context)) throw new Error(`the context "${context}" does not exist`);
    if (context) this.#config.setCurrentContext(context);
    this.#objects = this.#config.makeApiClient(CustomObjectsApi);
  }

  get<K extends Kind>(kind: K, name: string): Promise<Kinds[K]> {
    if (/^\.{0,2}$/.test(name)) throw new Error(`"${name}" is not the name of a ${kind}`);
    return this.#objects.getClusterCustomObject({ ...placeOf(kind), name }) as Promise<Kinds[K]>;
  }

  async list<K extends Kind>(kind: K): Promise<Kinds[K][]> {
    return ((await this.#objects.listClusterCustomObject(placeOf(kind))) as { items: Kinds[K][] }).items;
  }

  create<K extends Kind>(kind: K, object: object): Promise<Kinds[K]> {
    const body = { apiVersion: `${GROUP}/${VERSION}`, kind, ...object };
    return this.#objects.createClusterCustomObject({ ...placeOf(kind), body }) as Promise<Kinds[K]>;
  }

  /** Applies the merge patch that `change` makes from the Machine, and does both again if someone else came between. */
  async changeMachine(
    name: string,
    change: (machine: Machine) => { metadata?: object; spec: object },
  ): Promise<Machine> {
    for (;;) {
      const machine = await this.get('Machine', name);
      const { metadata, spec } = change(machine);
      const body = { metadata: { ...metadata, resourceVersion: machine.metadata.resourceVersion }, spec };
      const options = setHeaderOptions('Content-Type', PatchStrategy.MergePatch);
      try {
        return (await this.#objects.patchClusterCustomObject(
          { ...placeOf('Machine'), name, body },
          options,
        )) as Machine;
      } catch (error) {
        if (!(error instanceof ApiException && error.code === 409)) throw error;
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
    const [path, fieldSelector] = [`/apis/${GROUP}/${VERSION}/${placeOf(kind).plural}`, `metadata.name=${name}`];
    for (; ; await sleep(WATCH_AGAIN_MS)) {
      const listed = (await this.#objects
        .listClusterCustomObject({ ...placeOf(kind), fieldSelector })
        .catch((error: unknown) => {
          if (error instanceof ApiException && error.code < 500) throw error;
        })) as { items: Kinds[K][]; metadata: { resourceVersion: string } } | undefined;
      if (!listed) continue;
      yield { object: listed.items[0], deleted: false };
      const changes = new PassThrough({ objectMode: true });
      const onEvent = (type: string, object: unknown): void => {
        if (type !== 'ERROR' && changes.writable) changes.write({ object, deleted: type === 'DELETED' });
      };
      await new Watch(this.#config).watch(
        path,
        { fieldSelector, resourceVersion: listed.metadata.resourceVersion },
        onEvent,
        () => changes.end(),
      );
      yield* changes;
    }
  }
}
