// What wakes an object. A pass subscribes to a topic for each thing that it depends on, and a change publishes topics.
import type { Outcome, Query, Request, Write } from '../engine/pass.js';
import { type KubeObject, keyOf, nameOfKey, stringsAt } from '../object/json.js';

/** Names one state of one object, so that a pass can tell its own writes from other changes. */
export function changeOf(kind: string, key: string, object: KubeObject | undefined): string {
  return `${kind} ${key} ${object?.metadata.resourceVersion ?? 'gone'}`;
}

/** Published when the kind's cache fails or recovers. */
export function statusTopic(kind: string): string {
  return `${kind}!`;
}

function objectTopic(kind: string, key: string, presenceOnly: boolean = false): string {
  return `${kind}${presenceOnly ? '?' : ''} ${key}`;
}

function listTopic(kind: string, namespace: string | undefined, by: Query['by']): string {
  return `${kind}s ${namespace ?? ''} ${by ? `${by.path}=${by.value ?? ''}` : ''}`;
}

export function gateTopic(gate: string): string {
  return `gate ${gate}`;
}

/** What a pass subscribes to before it sends this request. */
export function topicsOfRequest(request: Request): string[] {
  switch (request.type) {
    case 'read':
      return topicsOfQuery(request.query);
    case 'gate':
      return [gateTopic(request.gate)];
    case 'write':
      // If the name is taken, the failure depends on the object that has it.
      return request.write.verb === 'create'
        ? [objectTopic(request.write.resource.kind, keyOf(request.write.name), true)]
        : [];
    case 'call':
    case 'event':
      return [];
  }
}

/**
 * Whether the change that a write makes may wake the object whose pass sent it. Mostly not, as the pass's outcome says
 * what follows. But only the watch can tell whether an apply changed anything. No own write cuts a backoff short.
 */
export function wakesItsWriter({ verb }: Write, outcome?: Outcome): boolean {
  return verb === 'apply' && !(outcome?.type === 'failed' && outcome.fault.retry);
}

export function topicsOfQuery({ resource: { kind }, name, keys, namespace, by, watch, presenceOnly }: Query): string[] {
  if (!watch) return [];
  const named = name === undefined ? keys : [keyOf({ name, namespace })];
  return named?.map((key) => objectTopic(kind, key, presenceOnly)) ?? [listTopic(kind, namespace, by)];
}

/** `indexes` has each indexed path, whole and split. */
export function topicsOfChange(
  kind: string,
  indexes: ReadonlyMap<string, readonly string[]>,
  key: string,
  before: KubeObject | undefined,
  after: KubeObject | undefined,
): string[] {
  const indexed = [...indexes].flatMap(([path, parts]) => {
    const values = [...new Set([...stringsAt(before, parts), ...stringsAt(after, parts)])];
    return (values.length > 0 ? [...values, undefined] : []).map((value) => ({ path, value }));
  });
  const lists = [undefined, ...indexed].flatMap((by) => [
    listTopic(kind, undefined, by),
    listTopic(kind, nameOfKey(key).namespace, by),
  ]);
  const presence = before?.metadata.uid === after?.metadata.uid ? [] : [objectTopic(kind, key, true)];
  return [objectTopic(kind, key), ...presence, ...lists];
}
