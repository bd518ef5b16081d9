import type { Query } from '../../engine/pass.js';
import { hasCode } from '../../kube/ApiError.js';
import type { KubeClient } from '../../kube/KubeClient.js';
import { type KubeObject, nameOfKey, splitPath, stringsAt } from '../../object/json.js';

const GETS_AT_ONCE = 16;

/** Answers a query from the API server. */
export async function readLive(client: KubeClient, query: Query): Promise<KubeObject[]> {
  const { resource, name, keys, namespace, by } = query;
  const names = name === undefined ? keys?.map(nameOfKey) : [{ name, namespace }];
  if (names) {
    const found = [];
    while (names.length > 0)
      found.push(...(await Promise.all(names.splice(0, GETS_AT_ONCE).map((one) => client.get(resource, one)))));
    return found.filter((object) => object !== undefined);
  }
  try {
    const { items } = await client.list(resource, { namespace });
    const path = splitPath(by?.path ?? '');
    return by ? items.filter((item) => stringsAt(item, path).some((value) => value === (by.value ?? value))) : items;
  } catch (error) {
    if ((resource.optional || resource.declaredBy) && hasCode(error, 404)) return [];
    throw error;
  }
}
