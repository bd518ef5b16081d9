import { Cache } from '../kube/Cache.js';
import type { KubeClient } from '../kube/KubeClient.js';
import { WorkQueue } from '../runtime/queue/WorkQueue.js';
import type { KubeObject } from '../object/json.js';
import type { ApiResource } from '../object/ApiResource.js';

/** The bare control loop behind `DevContext.onEach`. Resolves once the signal has stopped it. */
export async function runStandInLoop(
  client: KubeClient,
  resource: ApiResource,
  work: (object: KubeObject) => Promise<void>,
  { signal, onError }: { signal: AbortSignal; onError: (error: unknown) => void },
): Promise<void> {
  const queue: WorkQueue = new WorkQueue(8, { firstMs: 200, maxMs: 5000 }, async (key) => {
    const object = cache.store.get(key);
    try {
      if (object) await work(object);
      queue.resetBackoff(key);
    } catch (error) {
      onError(error);
      queue.retry(key);
    }
  });
  const cache = new Cache(client, { resource, onChange: (key) => queue.add(key), onError });
  queue.start();
  await cache.run(signal);
  await queue.stop();
}
