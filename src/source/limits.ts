/** Past these a file is refused, before it can take much time or memory. docs/tables.md states them. */
export const LIMITS = {
  fileBytes: 4 * 2 ** 20,
  documents: 1000,
  /** In a file: its keys, values and punctuation. */
  tokens: 500_000,
  /** Of mappings and lists, with aliases written out. */
  depth: 100,
  aliases: 1000,
  /** In one document, with aliases written out. */
  values: 500_000,
  keys: 2000,
  rows: 500,
  /** In one table, with sequences written out. */
  steps: 10_000,
  /** Of a row with a set of fact combinations, in the coverage check of one table. */
  comparisons: 2_000_000,
} as const;

export function beyond(limit: keyof typeof LIMITS, what: string, times: number = 1): string {
  return `more than ${(LIMITS[limit] * times).toLocaleString('en-US')} ${what}`;
}
