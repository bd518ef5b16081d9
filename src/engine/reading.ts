import { toCel } from '../table/cel/values.js';
import type { Expression } from '../table/expression.js';
import { type Json, type KubeObject, keyOf } from '../table/json.js';
import { type LabelSelector, matchesSelector } from '../table/labelSelector.js';
import type { Bindings, Read } from '../table/model.js';
import type { Pass, Query, Request } from './pass.js';
import { Variables } from './Variables.js';

type Held = Pick<Pass, 'values' | 'now'>;
export type ReadRequest = Extract<Request, { type: 'read' }>;

/** The first of these reads that has yet to be made. A read whose name or key is absent is settled on the way. */
export function nextRead(bindings: Bindings, pass: Held, names: readonly string[]): ReadRequest | undefined {
  for (const variable of names) {
    const read = bindings.reads.get(variable);
    if (!read || Object.hasOwn(pass.values, variable)) continue;
    const query = queryOf(read, new Variables(bindings, pass));
    if (query) return { type: 'read', variable, query };
    pass.values[variable] = read.name ? null : [];
  }
  return undefined;
}

export function queryOf(read: Read, variables: Variables): Query | undefined {
  const textOf = (expression: Expression | undefined): string | undefined => {
    if (!expression) return undefined;
    const value = expression.evaluate(variables);
    return typeof value === 'string' ? value : '';
  };
  const [name, namespace, key] = [textOf(read.name), textOf(read.namespace), textOf(read.by?.value)];
  if (name === '' || namespace === '' || key === '') return undefined;
  // No object has such a name, and as a cache key it could pass for another object's.
  if (name?.includes('/') || namespace?.includes('/')) return undefined;
  const by = read.by && key !== undefined ? { path: read.by.path, value: key } : undefined;
  return { resource: read.resource, name, namespace, by, live: read.live };
}

/** Stores what a query found, after the read's selector and `where`, in a fixed order. */
export function acceptRead(bindings: Bindings, pass: Held, variable: string, found: Json): void {
  const read = bindings.reads.get(variable);
  if (!read) throw new Error(`"${variable}" is not a read`);
  const variables = new Variables(bindings, pass);
  const selector = read.selector && (read.selector.evaluate(variables) as LabelSelector | null | undefined);
  const objects = (found as KubeObject[]).filter((object) => {
    if (read.selector && !(selector && matchesSelector(selector, object.metadata.labels))) return false;
    return !read.where || read.where.evaluate(variables.set('it', toCel(object, read.resource.type))) === true;
  });
  objects.sort((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
  pass.values[variable] = read.name ? (objects[0] ?? null) : objects;
}
