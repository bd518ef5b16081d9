import { distance } from 'fastest-levenshtein';

const MAX_LISTED = 12;

/** The likely fix for a name that is not among the known ones, as a sentence. */
export function suggest(name: string, known: Iterable<string>): string {
  const names = [...known];
  const [nearest] = names
    .map((candidate) => ({ candidate, edits: distance(name.toLowerCase(), candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  if (nearest === undefined) return 'None is declared.';
  if (nearest.edits <= Math.max(2, name.length / 3)) return `Did you mean "${nearest.candidate}"?`;
  return `Use one of: ${names.slice(0, MAX_LISTED).join(', ')}${names.length > MAX_LISTED ? ', ...' : '.'}`;
}
