import { InvalidArgumentError } from 'commander';

const INT32_MAX = 2 ** 31 - 1;
const KEY = String.raw`(?:[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?`;
const VALUE = String.raw`(?:[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?)?`;
const LABEL = new RegExp(`^(${KEY})=(${VALUE})$`);
const TAINT = new RegExp(`^(${KEY})(?:=(${VALUE}))?:(NoSchedule|PreferNoSchedule|NoExecute)$`);

export interface Taint {
  key: string | undefined;
  value: string | undefined;
  effect: string | undefined;
}

export function integerFrom(least: number = -INT32_MAX): (text: string) => number {
  return (text) => {
    if (/^-?\d+$/.test(text) && Number(text) >= least && Number(text) <= INT32_MAX) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${INT32_MAX}.`);
  };
}

function matchesIn(list: string, pattern: RegExp, form: string): string[][] {
  const items = list
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
  return items.map((item) => {
    const match = pattern.exec(item);
    if (!match) throw new InvalidArgumentError(`Write "${item}" as ${form}.`);
    return match.slice(1);
  });
}

export function parseLabels(list: string, earlier: Record<string, string> = {}): Record<string, string> {
  const labels = matchesIn(list, LABEL, 'key=value, with a valid label key and value');
  return { ...earlier, ...Object.fromEntries(labels.map(([key = '', value = '']) => [key, value])) };
}

export function parseTaints(list: string, earlier: Taint[] = []): Taint[] {
  const taints = matchesIn(list, TAINT, 'key=value:Effect, with NoSchedule, PreferNoSchedule or NoExecute');
  return [...earlier, ...taints.map(([key, value, effect]) => ({ key, value: value || undefined, effect }))];
}
