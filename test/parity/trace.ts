// What can be seen of a run from outside, in the same form for the API server and for the checker's model of it.
import type { KubeObject } from '../../src/object/json.js';
import type { Outside } from './outside.js';

/** One line for each object and one for the outside system, in a fixed order. */
export type Snapshot = string;

export interface Observation {
  type:
    /** By a write or a call of the controller's. */
    | 'change'
    | 'edit'
    | 'garbage collection'
    | 'late call'
    /** Of a write or a call. */
    | 'fault'
    /** The checker has no step for the reads that keep a cache up to date, so this may match none. */
    | 'failed read'
    | 'restart'
    | 'deadline'
    /** Every event is delivered and every timer has fired, and nothing more happens. */
    | 'rest';
  says: string;
  after: Snapshot;
}

/** Leaves out what only the server can choose: UIDs, versions, times and the numbers of generations. */
export function snapshotOf(objects: readonly KubeObject[], outside: Outside): Snapshot {
  const lines = objects.map(({ kind, metadata, spec, data, status }) => {
    const { name, labels, annotations, finalizers, ownerReferences, deletionTimestamp, generation } = metadata;
    const owners = ownerReferences?.map(({ name, uid }) =>
      objects.some((owner) => owner.metadata.uid === uid) ? name : `${name} (gone)`,
    );
    const { observedGeneration, ...rest } = (status ?? {}) as { observedGeneration?: number };
    const observed = observedGeneration && (observedGeneration === generation ? 'current' : 'earlier');
    const deleting = deletionTimestamp && true;
    const fields = { labels, annotations, finalizers, owners, deleting, spec, data, status: status && rest, observed };
    return `${kind} ${name} ${sortedJson(fields)}`;
  });
  return [...lines.sort(), `outside ${sortedJson(outside)}`].join('\n');
}

export function changesBetween(before: Snapshot, after: Snapshot): string[] {
  const only = (one: Snapshot, other: Snapshot) => one.split('\n').filter((line) => !other.split('\n').includes(line));
  return [...only(before, after).map((line) => `- ${line}`), ...only(after, before).map((line) => `+ ${line}`)];
}

function sortedJson(value: object) {
  return JSON.stringify(value, (_, part) =>
    part?.constructor?.name === 'Object'
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
}
