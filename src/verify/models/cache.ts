import type { Query } from '../../engine/pass.js';
import { type KubeObject, keyOf, splitPath, stringsAt, objectKey } from '../../object/json.js';
import type { Controller } from '../../table/model.js';
import type { Scenario } from '../../table/verification.js';
import { type View, withEntry } from '../search/state.js';

export interface Answer {
  found: KubeObject[];
  /** With the cache moved on to what it showed. */
  view: View;
  /** The objects that it showed in an earlier state, and by how many changes. */
  behind: { key: string; by: number }[];
}

/** The kinds that something in this scenario reads from a cache. Remembering the past of any other only adds states. */
export function cachedKinds({ tables, sweeps, guards }: Controller, { moves }: Scenario): Set<string> {
  const asked = moves.flatMap(({ asks }) => asks?.procedure ?? []);
  const steps = [...tables, ...sweeps, ...asked, ...moves.flatMap((move) => move.steps ?? [])].flatMap(
    ({ code }) => code,
  );
  const written = new Set([
    ...steps.map((step) => ('target' in step ? step.target.resource : 'resource' in step ? step.resource : undefined)),
    ...[...tables, ...sweeps].flatMap(({ facts }) =>
      facts.flatMap((fact) => (fact.form === 'dryRun' ? [fact.resource] : [])),
    ),
  ]);
  const readers = [
    ...tables,
    ...sweeps,
    ...asked,
    ...sweeps.map(({ list }) => list),
    ...guards.filter(({ resource }) => written.has(resource)),
  ];
  const reads = readers.flatMap((reader) => [...reader.reads.values()]).filter(({ live }) => !live);
  return new Set([...tables, ...reads].map(({ resource }) => resource.kind));
}

function matches(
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

export function currentAnswer(query: Query, objects: View['objects']): KubeObject[] {
  const { resource, name, namespace } = query;
  const candidates =
    name === undefined ? Object.values(objects) : [objects[objectKey(resource.kind, { name, namespace })]];
  return candidates.filter((object) => matches(query, object));
}

/** Every answer that the cache can give, the current one first. A cache may skip states, but never goes back. */
export function cachedAnswers(query: Query, view: View): Answer[] {
  if (query.live) return [{ found: currentAnswer(query, view.objects), view, behind: [] }];
  const lagging = Object.keys(view.lag).filter((key) =>
    [view.objects[key], ...(view.lag[key] ?? [])].some((it) => matches(query, it)),
  );
  const settled = currentAnswer(query, view.objects).filter(
    ({ kind, metadata }) => !lagging.includes(objectKey(kind, metadata)),
  );
  return lagging.reduce<Answer[]>(
    (answers, key) => {
      const states = [...(view.lag[key] ?? []), view.objects[key]];
      return answers.flatMap((answer) =>
        states.toReversed().map((shown, by) => ({
          found: matches(query, shown) ? [...answer.found, shown] : answer.found,
          view: {
            ...answer.view,
            lag: withEntry(answer.view.lag, key, by === 0 ? undefined : view.lag[key]?.slice(-by)),
          },
          behind: by === 0 ? answer.behind : [...answer.behind, { key, by }],
        })),
      );
    },
    [{ found: settled, view, behind: [] }],
  );
}
