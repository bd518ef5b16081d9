import { distance } from 'fastest-levenshtein';
import type { Section } from './gcfg.js';

const SECTIONS = ['Global', 'VirtualCenter'];
const GLOBAL_KEYS = ['cluster-id', 'supervisor-id', 'cluster-distribution'];
const KEYS = [...GLOBAL_KEYS, 'user', 'password', 'port', 'datacenters', 'insecure-flag', 'ca-file', 'thumbprint'];
/** What other vSphere tools call the same things. */
const OTHER_NAMES = new Map([
  ['username', 'user'],
  ['insecure', 'insecure-flag'],
  ['vcenter', 'VirtualCenter'],
]);

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '');
}

/** The known name that this unknown one was probably meant to be. */
function meant(written: string, known: readonly string[]): string | undefined {
  if (known.some((name) => name.toLowerCase() === written)) return undefined;
  const letters = lettersOf(written);
  const sorted = (text: string): string => [...text].sort().join('');
  return known.find((name) => {
    const wanted = lettersOf(name);
    // Two edits turn one short word into another, such as "host" into "port".
    const near = distance(letters, wanted) <= (wanted.length > 4 ? 2 : 1);
    return near || sorted(letters) === sorted(wanted) || OTHER_NAMES.get(letters) === name;
  });
}

/**
 * A warning for each section or key that is ignored though it is nearly one that we read.
 * Other unknown names get none, as the driver has many of its own.
 */
export function misspellings(file: string, sections: readonly Section[]): string[] {
  const warnings: string[] = [];
  for (const { name, line, values } of sections) {
    const section = meant(name, SECTIONS);
    if (section) warnings.push(`${file}:${line}: the section [${name}] is ignored. Did you mean [${section}]?`);
    if (!SECTIONS.some((known) => known.toLowerCase() === name)) continue;
    for (const [written, { line, bare }] of values) {
      const key = meant(written, KEYS);
      // A word alone on its line may be a password that slipped there.
      const subject = `${file}:${line}: ${bare ? 'this key' : `the key "${written}"`} is ignored`;
      if (key) warnings.push(`${subject}. Did you mean "${key}"?`);
      else if (name !== 'global' && GLOBAL_KEYS.includes(written)) warnings.push(`${subject}. It belongs in [Global]`);
    }
  }
  return warnings;
}
