const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;
// Node fires a longer timer at once.
const MAX_MS = 2 ** 31 - 1;

/** Milliseconds from text such as `500ms` or `1m30s`; undefined if it is not a duration, or is over the limit (24 days). */
export function parseDuration(text: string, maxMs: number = MAX_MS): number | undefined {
  if (text === '' || text.replace(PART, '') !== '') return undefined;
  const parts = [...text.matchAll(PART)].map(([, amount, unit = '']) => Number(amount) * (UNIT_MS[unit] ?? 0));
  const total = parts.reduce((sum, part) => sum + part, 0);
  return total <= maxMs ? total : undefined;
}
