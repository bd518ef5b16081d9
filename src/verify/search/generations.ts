import { type Json, type KubeObject, isJsonObject } from '../../object/json.js';
import { type Controller, programsOf } from '../../table/model.js';

const OBSERVED = String.raw`[\w.?]*observedGeneration(?:\.orValue\(0\))?`;
const COMPARISON = new RegExp(
  String.raw`\b(\w+)\.${OBSERVED}\s*[<>=!]=?\s*\1\.\??metadata\.generation\b(?!\s*[-+*/%])`,
  'g',
);

/** The text of every expression inside some compiled declarations. */
export function textsIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  if ('evaluate' in value && 'text' in value) return [String(value.text)];
  const isLeaf = 'plural' in value || 'inputType' in value;
  return isLeaf
    ? []
    : (value instanceof Map ? [...(value as Map<string, unknown>).values()] : Object.values(value)).flatMap(textsIn);
}

/** Whether all that anyone does with generations is to compare an object's observed one with its own. */
export function onlyComparesGenerations(controller: Controller): boolean {
  return !textsIn([programsOf(controller), controller.verification]).some((text) =>
    /generation/i.test(text.replace(COMPARISON, '')),
  );
}

function mapGenerations(object: KubeObject, change: (generation: number) => number): KubeObject {
  const mapped = (holder: Json | undefined, field: string): Json | undefined =>
    isJsonObject(holder) && typeof holder[field] === 'number' ? { ...holder, [field]: change(holder[field]) } : holder;
  const status = mapped(object.status, 'observedGeneration');
  const conditions =
    isJsonObject(status) &&
    Array.isArray(status.conditions) &&
    status.conditions.map((it) => mapped(it, 'observedGeneration'));
  return {
    ...object,
    metadata: mapped(object.metadata, 'generation') as KubeObject['metadata'],
    status: conditions ? { ...status, conditions } : status,
  } as KubeObject;
}

/** Renumbers an object's generations from 1, keeping their order. No other copy of it may be in use. */
export function withRankedGenerations(object: KubeObject): KubeObject {
  const seen = new Set<number>();
  mapGenerations(object, (generation) => (seen.add(generation), generation));
  const ranks = [...seen].sort((a, b) => a - b);
  return mapGenerations(object, (generation) => ranks.indexOf(generation) + 1);
}
