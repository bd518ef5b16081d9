import type { JsonObject } from '../object/json.js';
import type { Installation } from './installation.js';

export interface Extender {
  controller: string;
  /** As `--set` takes it. */
  setting: string;
  port: number;
}

/** The controllers that kube-scheduler is to ask, each with the port in its address setting. */
export function extendersOf({ controllers, settings }: Pick<Installation, 'controllers' | 'settings'>): Extender[] {
  return controllers.flatMap(({ name, schedulerExtender, settings: declared }) => {
    if (!schedulerExtender) return [];
    const setting = `${name}.${schedulerExtender.addressSetting}`;
    const address = settings[setting] ?? String(declared.get(schedulerExtender.addressSetting)?.default);
    const port = Number(/:(\d+)$/.exec(address)?.[1]);
    if (!(port > 0 && port < 65536)) throw new Error(`${setting} is "${address}". Write host:port or :port.`);
    return [{ controller: name, setting, port }];
  });
}

export function extenderServiceOf(installationName: string): string {
  return `${installationName}-extender`;
}

export function schedulerConfiguration(
  schedulerName: string,
  host: string,
  extenders: readonly Extender[],
): JsonObject {
  return {
    apiVersion: 'kubescheduler.config.k8s.io/v1',
    kind: 'KubeSchedulerConfiguration',
    profiles: [{ schedulerName }],
    leaderElection: { resourceName: schedulerName },
    // Otherwise an extender is offered a sample, which may lack the only nodes that it accepts.
    percentageOfNodesToScore: 100,
    extenders: extenders.map(({ port }) => ({
      urlPrefix: `http://${host}:${port}`,
      filterVerb: 'filter',
      nodeCacheCapable: true,
      // Otherwise pods are placed unfiltered while we are away.
      ignorable: false,
      httpTimeout: '5s',
    })),
  };
}

/** For a second scheduler: the one that places our own pods must not depend on them. Undefined with no extender. */
export function schedulerConfigurationOf(installation: Installation): JsonObject | undefined {
  const { name, namespace } = installation;
  const extenders = extendersOf(installation);
  const host = `${extenderServiceOf(name)}.${namespace}.svc`;
  return extenders.length > 0 ? schedulerConfiguration(`${name}-scheduler`, host, extenders) : undefined;
}
