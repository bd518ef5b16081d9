// Which objects a query finds, where a read may look, and what its failure means to the pass.
import type { Query, Reply } from '../engine/pass.js';
import type { ReadRequest } from '../engine/reading.js';
import { type KubeObject, keyOf, splitPath, stringsAt } from '../object/json.js';
import type { Runnable, Settings } from '../table/model.js';
import { itemsOf } from '../table/settings.js';
import { type ApiFailure, isMalformed, refusal, unavailable } from './apiFailure.js';

export function matchesQuery(
  { resource, name, keys, namespace, by }: Query,
  object: KubeObject | null | undefined,
): object is KubeObject {
  return (
    object?.kind === resource.kind &&
    (name === undefined || object.metadata.name === name) &&
    (namespace === undefined || object.metadata.namespace === namespace) &&
    (!keys || keys.includes(keyOf(object.metadata))) &&
    (!by || stringsAt(object, splitPath(by.path)).some((value) => value === (by.value ?? value)))
  );
}

/** The reply to a read that looks outside the namespaces of its `within`. Undefined for one that may be made. */
export function refusalOfRead(
  program: Runnable,
  { variable, query }: ReadRequest,
  settings: Settings,
): Reply | undefined {
  const { namespace = '' } = query;
  const within = program.reads.get(variable)?.within;
  if (!within || itemsOf(settings[within]).includes(namespace)) return undefined;
  const message = `the namespace ${namespace} is not in the setting ${program.controller}.${within}`;
  return { type: 'fault', fault: { name: 'Forbidden', message, retry: false }, open: false };
}

/** A missing permission counts as an outage: it is the installation's fault, and not the object's. */
export function replyToFailedRead(failure: ApiFailure): Reply {
  return isMalformed(failure) ? refusal('Invalid', failure.message) : unavailable(failure.message);
}
