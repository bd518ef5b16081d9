import { Optional } from '@marcbachmann/cel-js';
import { type Json, type KubeObject, own } from '../object/json.js';
import { DYN, type ValueType } from './valueType.js';

const converted = new WeakMap<object, { type: ValueType; value: unknown }>();
/** What each converted Kubernetes object came from, so that a function gets thousands of them without a copy. */
const originals = new WeakMap<object, Json>();

/** JSON as CEL wants it. Values are never changed in place, so an object is converted once. */
export function toCel(value: Json | undefined, type: ValueType): unknown {
  if (typeof value !== 'object' || value === null) return convert(value, type);
  const known = converted.get(value);
  if (known?.type === type) return known.value;
  const result = convert(
    type.kind === 'object' && type.resource === 'Secret' ? withoutEcho(value as KubeObject) : value,
    type,
  );
  converted.set(value, { type, value: result });
  if (isResource(type.kind === 'list' ? type.of : type)) originals.set(result as object, value);
  return result;
}

/** `kubectl apply` keeps a copy of a Secret's data in an annotation, where it would not count as sensitive. */
function withoutEcho(secret: KubeObject): KubeObject {
  const tags = Object.entries(secret.metadata?.annotations ?? {});
  const kept = tags.filter(([key]) => key !== 'kubectl.kubernetes.io/last-applied-configuration');
  return kept.length === tags.length
    ? secret
    : { ...secret, metadata: { ...secret.metadata, annotations: Object.fromEntries(kept) } };
}

function isResource(type: ValueType): boolean {
  return type.kind === 'object' && type.resource !== undefined;
}

function convertPart(value: Json | undefined, type: ValueType): unknown {
  return isResource(type) ? toCel(value, type) : convert(value, type);
}

// Shares every part that needs no change.
function convert(value: Json | undefined, type: ValueType): unknown {
  if (typeof value === 'number') return type.kind !== 'double' && Number.isInteger(value) ? BigInt(value) : value;
  // The client hands over the largest integers as text.
  if (typeof value === 'string' && type.kind === 'int' && /^-?\d+$/.test(value)) return BigInt(value);
  if (typeof value === 'string') return type.kind === 'timestamp' ? new Date(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => convertPart(item, type.kind === 'list' ? type.of : DYN));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  let copy: Record<string, unknown> = value;
  for (const key in value) {
    const fieldType = type.kind === 'object' ? own(type.fields, key) : type.kind === 'map' ? type.of : undefined;
    const field = convertPart(value[key], fieldType ?? DYN);
    if (field === value[key]) continue;
    if (copy === value) copy = { ...value };
    copy[key] = field;
  }
  // The evaluator tells types apart by `.constructor`, which is also a legal label key.
  return Object.hasOwn(copy, 'constructor') ? new Map(Object.entries(copy)) : copy;
}

/** A CEL result as JSON. An empty optional is undefined, and is left out of lists and maps. */
export function fromCel(value: unknown): Json | undefined {
  if (typeof value === 'bigint') {
    if (!Number.isSafeInteger(Number(value))) throw new Error(`${value} is too large for a JSON number`);
    return Number(value);
  }
  if (typeof value !== 'object' || value === null) return value as Json | undefined;
  const original = originals.get(value);
  if (original) return original;
  if (value instanceof Optional) return value.hasValue() ? fromCel(value.value()) : undefined;
  if (value instanceof Date) return value.toISOString().replace('.000Z', 'Z');
  if (Array.isArray(value)) return value.map(fromCel).filter((item) => item !== undefined);
  const entries = entriesOf(value).map(([key, field]): [string, Json | undefined] => [key, fromCel(field)]);
  return Object.fromEntries(entries.filter(([, field]) => field !== undefined));
}

export function entriesOf(map: object): [string, unknown][] {
  if (map instanceof Map) return [...(map as Map<string, unknown>)];
  if (map.constructor === Object || map.constructor === undefined) return Object.entries(map);
  throw new Error(`a ${map.constructor.name} cannot be stored; convert it to a string or a number`);
}
