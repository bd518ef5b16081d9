// Which object a pass of a table or a sweep is about.
import { type Query, newPass } from '../engine/pass.js';
import { queryOf } from '../engine/reading.js';
import { Variables } from '../engine/Variables.js';
import { type Json, type ObjectName, objectKey } from '../object/json.js';
import type { Read, Sweep, Table } from '../table/model.js';

/** The read with which each pass of a table begins. */
export function queryOfSubject({ resource }: Table, { name, namespace }: ObjectName): Query {
  return { resource, name, namespace, by: undefined, live: false, watch: true };
}

export function keyOfItem(sweep: Sweep, item: Json): string {
  return sweep.key.evaluate(new Variables(sweep, newPass({ item }, 0))) as string;
}

/** The object whose table must not run at the same time. An item that names none has no query, and only its own key. */
export function subjectOfItem(sweep: Sweep, item: Json): { key: string; query: Query | undefined } {
  const query = queryOf(sweep.reads.get('self') as Read, new Variables(sweep, newPass({ item }, 0)));
  const name = { namespace: query?.namespace, name: query?.name ?? keyOfItem(sweep, item) };
  return { key: objectKey(sweep.resource.kind, name), query };
}
