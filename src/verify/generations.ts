import { type Json, type KubeObject, isJsonObject } from '../table/json.js';
import { type Controller, programsOf } from '../table/model.js';

const COUNTERS = ['generation', 'observedGeneration'];

/** Whether generations are only compared. If one is copied into other data, they must keep their true values. */
export function onlyComparesGenerations(controller: Controller): boolean {
  const textsIn = (value: unknown): string[] => {
    if (typeof value !== 'object' || value === null || value instanceof Map) return [];
    return 'evaluate' in value && 'text' in value ? [String(value.text)] : Object.values(value).flatMap(textsIn);
  };
  const texts = programsOf(controller).flatMap(({ code, derived }) => [
    ...textsIn(code),
    ...[...derived.values()].filter(({ type }) => type.kind !== 'bool').map(({ text }) => text),
  ]);
  return !texts.some((text) => /generation/i.test(text));
}

function mapCounters(value: Json | undefined, change: (counter: number) => number): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => mapCounters(item, change) ?? null);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [
      name,
      COUNTERS.includes(name) && typeof field === 'number' ? change(field) : mapCounters(field, change),
    ]),
  );
}

/** Renumbers an object's generations from 1, keeping their order. No other copy of it may be in use. */
export function withRankedGenerations(object: KubeObject): KubeObject {
  const seen = new Set<number>();
  mapCounters(object, (counter) => (seen.add(counter), counter));
  const ranks = [...seen].sort((a, b) => a - b);
  return mapCounters(object, (counter) => ranks.indexOf(counter) + 1) as KubeObject;
}
