// The two places where `interlock dev` can run: a control plane of its own, or a cluster that the user names.
import { join } from 'node:path';
import { type Extender, extendersOf } from '../synth/extenders.js';
import { schedulerConfiguration } from '../synth/scheduler.js';
import type { Controller } from '../table/model.js';
import { findBinaries } from './binaries/findBinaries.js';
import type { ControlPlane } from './ControlPlane.js';
import type { DevOptions } from './DevOptions.js';
import { freePort } from './freePort.js';
import type { NamedCluster } from './NamedCluster.js';
import type { DevPlugin } from './plugin.js';

export type Cluster = ControlPlane | NamedCluster;

/** The folder with the control plane's programs. */
export function binariesFor({ root, binaries: folder, say }: DevOptions, signal: AbortSignal): Promise<string> {
  return findBinaries({ folder, spareCache: join(root, '.interlock', 'cache'), env: process.env, say, signal });
}

/** Starts what needs the CRDs to be in. A scheduler runs only if a controller extends it, and is then the default one. */
export async function completeControlPlane(
  plane: ControlPlane,
  { controllers, controllerManagerFlags, say }: DevOptions,
): Promise<Extender[]> {
  say('Starting kube-controller-manager and the stand-ins...');
  await plane.startControllerManager(controllerManagerFlags);
  const extenders = extendersOf({ controllers, settings: {} });
  for (const extender of extenders) extender.port = await freePort();
  if (extenders.length > 0) plane.startScheduler(schedulerConfiguration('default-scheduler', '127.0.0.1', extenders));
  return extenders;
}

/** Throws if a controller's stand-ins, or its scheduler, would disturb a cluster of the user's. */
export function checkFitForNamedCluster(
  controllers: readonly Controller[],
  plugins: ReadonlyMap<string, DevPlugin>,
): void {
  const [unfit] = [
    ...[...plugins].filter(([, plugin]) => plugin.needsOwnCluster ?? plugin.standInKinds).map(([name]) => name),
    ...controllers.filter(({ schedulerExtender }) => schedulerExtender).map(({ name }) => name),
  ];
  if (unfit) throw new Error(`the stand-ins of ${unfit} need a cluster of their own. Leave out --kubeconfig.`);
}
