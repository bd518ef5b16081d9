import { Environment } from '@marcbachmann/cel-js';
import { type LabelSelector, matchesSelector } from '../object/labelSelector.js';
import { isObjectName } from '../object/names.js';
import { Quantity } from '../object/quantity.js';
import { entriesOf, fromCel } from './values.js';

function sortByKeys(items: unknown[], keys: (string | bigint)[]): unknown[] {
  if (items.length !== keys.length) throw new Error('sortBy needs one key for each item');
  const keyed = keys.map((key, index) => ({ key, item: items[index] }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0)).map(({ item }) => item);
}

function mapFrom(entries: [string, unknown][]): Map<string, unknown> {
  return new Map(entries);
}

// The quantity functions have the names that Kubernetes gives them.
const LIBRARY: Readonly<Record<string, (...args: never[]) => unknown>> = {
  'quantity(string): Quantity': (text: string) => Quantity.parse(text),
  'quantity(int): Quantity': (value: bigint) => Quantity.parse(String(value)),
  'Quantity.compareTo(Quantity): int': (a: Quantity, b: Quantity) => a.compareTo(b),
  'Quantity.isGreaterThan(Quantity): bool': (a: Quantity, b: Quantity) => a.compareTo(b) > 0n,
  'Quantity.isLessThan(Quantity): bool': (a: Quantity, b: Quantity) => a.compareTo(b) < 0n,
  'Quantity.asInteger(): int': (value: Quantity) => value.asInteger(),
  'isObjectName(string): bool': isObjectName,
  'fromBase64(string): string': (text: string) => Buffer.from(text, 'base64').toString(),
  'matchesSelector(map, map): bool': (selector: object, labels: object) =>
    matchesSelector(fromCel(selector) as LabelSelector, fromCel(labels) as Record<string, string>),
  'list.sortBy(list): list': sortByKeys,
  'map.merge(map): map': (base: object, over: object) => mapFrom([...entriesOf(base), ...entriesOf(over)]),
  'map.without(list): map': (map: object, keys: string[]) =>
    mapFrom(entriesOf(map).filter(([key]) => !keys.includes(key))),
};

/** Standard CEL, which the API server can evaluate too. Variables are typed by `inferType`, not here. */
export const standardCel: Environment = new Environment({
  unlistedVariablesAreDyn: true,
  enableOptionalTypes: true,
  homogeneousAggregateLiterals: false,
});

/** Standard CEL and Interlock's library. */
export const libraryCel: Environment = standardCel.clone().registerType('Quantity', Quantity);
for (const [signature, handler] of Object.entries(LIBRARY)) {
  libraryCel.registerFunction(signature, handler as (...args: unknown[]) => unknown);
}
