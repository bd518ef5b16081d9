import { posix } from 'node:path';
import { type Reference, type Xml, referenceIn } from './xml.js';

export interface Datacenter {
  reference: Reference;
  /** The inventory path, with no slash in front. */
  path: string;
}

export interface ChosenDatacenters {
  found: Datacenter[];
  /** What is wrong with each item of `datacenters` that names no single one. */
  problems: string[];
}

/** A property of an object that the property collector returned. */
export function propertyOf(object: Xml, name: string): string | undefined {
  return object
    .all('propSet')
    .find((property) => property.textAt('name') === name)
    ?.textAt('val');
}

/** From the `name` and `parent` of every datacenter and of the folders above them. Sorted by path. */
export function datacentersIn(objects: readonly Xml[]): Datacenter[] {
  const byID = new Map(objects.map((object) => [object.textAt('obj'), object]));
  const namesOf = (object: Xml | undefined): string[] => {
    const parent = object && propertyOf(object, 'parent');
    // The root folder has no parent, and no part in a path.
    return parent ? [...namesOf(byID.get(parent)), propertyOf(object, 'name') ?? ''] : [];
  };
  return objects
    .flatMap((object) => {
      const reference = referenceIn(object.first('obj'));
      return reference?.type === 'Datacenter' ? [{ reference, path: namesOf(object).join('/') }] : [];
    })
    .sort((a, b) => a.path.localeCompare(b.path));
}

/** `*` and `?` stand for any characters within one name. */
function fits(pattern: string, path: string): boolean {
  const source = pattern.replace(/[$()+.[\\\]^{|}]/g, '\\$&').replaceAll('?', '[^/]');
  return new RegExp(`^${source.replace(/\*+/g, '[^/]*')}$`, 'u').test(path);
}

/** Reads an item as govmomi's finder does, in which an ID comes before a name that looks like one. */
function matchesOf(item: string, all: readonly Datacenter[]): Datacenter[] {
  const byID = all.filter(({ reference: { type, value } }) => item === value || item === `${type}:${value}`);
  if (byID.length > 0) return byID;
  const fromRoot = posix.resolve('/', item).slice(1);
  // The finder refuses a name that is both at the top and in a folder. It is also a path, so we can take it.
  const exact = all.filter(({ path }) => path === fromRoot);
  if (exact.length > 0) return exact;
  return all.filter(({ path }) => (item.includes('/') ? fits(fromRoot, path) : fits(item, posix.basename(path))));
}

/** The datacenters that the items of the config's `datacenters` name, in their order. No items means all of them. */
export function chooseDatacenters(items: readonly string[], all: readonly Datacenter[]): ChosenDatacenters {
  if (items.length === 0) return { found: [...all], problems: [] };
  const found = new Set<Datacenter>();
  const problems: string[] = [];
  for (const item of items) {
    const matches = matchesOf(item, all);
    const [first, second] = matches;
    if (!first) problems.push(`no datacenter is "${item}"`);
    else if (second) problems.push(`"${item}" could be any of ${describe(matches)}`);
    else found.add(first);
  }
  return { found: [...found], problems };
}

export function describe(datacenters: readonly Datacenter[]): string {
  return datacenters.map(({ path, reference }) => `/${path} (${reference.value})`).join(', ');
}
