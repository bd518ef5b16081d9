import type { JsonObject } from '../object/json.js';
import { type Extender, extendersOf } from './extenders.js';
import type { Installation } from './installation.js';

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
