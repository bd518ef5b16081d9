import { hasCode } from '../kube/ApiError.js';
import type { KubeClient } from '../kube/KubeClient.js';
import { type Installation, labelsOf } from '../synth/installation.js';
import type { KubeObject } from '../object/json.js';

/** The objects of a built-in kind that this or any earlier apply of the installation made, in all namespaces. */
export async function listInstalled<T extends KubeObject>(
  client: KubeClient,
  installation: Installation,
  apiVersion: string,
  kind: string,
): Promise<T[]> {
  const resource = { apiVersion, kind, plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s`, namespaced: false };
  const labelSelector = Object.entries(labelsOf(installation))
    .map((pair) => pair.join('='))
    .join();
  try {
    return (await client.list(resource, { labelSelector })).items as T[];
  } catch (error) {
    // A cluster before 1.30 has no admission policies.
    if (hasCode(error, 404)) return [];
    throw error;
  }
}
