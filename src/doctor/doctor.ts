import type { KubeClient } from '../kube/KubeClient.js';
import { Effects } from '../runtime/Effects.js';
import type { Diagnosis } from '../runtime/implementation.js';
import { createLogger } from '../runtime/log.js';
import type { LoadedController } from '../runtime/RunningController.js';
import type { Installation } from '../synth/installation.js';
import { messageOf } from '../table/problem.js';
import { checkObjects } from './objects.js';
import { checkPermissions } from './permissions.js';
import { checkWebhook } from './webhook.js';

const OUTSIDE_TIMEOUT_MS = 30_000;

async function checkOutside({ controller, start, settings }: LoadedController): Promise<Diagnosis[]> {
  const effects = new Effects(controller, start, settings, createLogger('silent'));
  return effects.diagnose(AbortSignal.timeout(OUTSIDE_TIMEOUT_MS)).finally(() => effects.stop());
}

/** Looks at an installation and changes nothing. A check that cannot be made is an error, and stops no other. */
export async function doctor(
  client: KubeClient,
  installation: Installation,
  controllers: readonly LoadedController[],
): Promise<Diagnosis[]> {
  const attempt = (what: string, check: Promise<Diagnosis[]>): Promise<Diagnosis[]> =>
    check.catch((error: unknown) => [{ level: 'error', message: `cannot check ${what}: ${messageOf(error)}` }]);
  const found = await Promise.all([
    attempt('the permissions', checkPermissions(client, installation)),
    attempt('the webhook', checkWebhook(client, installation)),
    ...controllers.flatMap((loaded) => [
      attempt(`the outside systems of ${loaded.controller.name}`, checkOutside(loaded)),
      attempt(`the objects of ${loaded.controller.name}`, checkObjects(client, loaded.controller)),
    ]),
  ]);
  return found.flat();
}
