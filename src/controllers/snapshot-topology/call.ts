// What kube-scheduler sends in a filter call.
import { z } from 'zod';
import type { Body } from './Body.js';
import { MAX_NAME_LENGTH, MAX_NODES, MAX_VOLUMES, Refusal } from './limits.js';
import type { Span } from './NodeFinder.js';

const nameFormat = z.string().max(MAX_NAME_LENGTH, `is longer than ${MAX_NAME_LENGTH} characters`);

/** Tested by hand, as zod would build an issue for every bad item. */
function listOf<T>(what: string, isItem: (item: unknown) => boolean): z.ZodType<T[]> {
  return z
    .custom<T[]>((list) => Array.isArray(list) && list.every(isItem), `is no list of ${what}`)
    .refine(({ length }) => length <= MAX_NODES, `has more than ${MAX_NODES} nodes`);
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const volumeFormat = z.object({
  name: nameFormat,
  ephemeral: z.object({}).nullish(),
  persistentVolumeClaim: z.object({ claimName: nameFormat }).nullish(),
});
const volumesFormat = z
  .array(z.unknown())
  .max(MAX_VOLUMES, `has more than ${MAX_VOLUMES} volumes`)
  .pipe(z.array(volumeFormat));
const labelsFormat = z.custom<Record<string, string>>(
  (labels) => isObject(labels) && Object.values(labels).every((value) => typeof value === 'string'),
  'is no map of strings',
);
const nodeFormat = z.object({ metadata: z.object({ name: nameFormat, labels: labelsFormat.nullish() }) });

const callFormat = z
  .object({
    Pod: z.object({
      metadata: z.object({ name: nameFormat, namespace: nameFormat.default('default') }),
      spec: z.object({ volumes: volumesFormat.nullish() }).optional(),
    }),
    Nodes: z.object({ items: listOf<Span>('objects', isObject).nullish() }).nullish(),
    NodeNames: listOf<string>(
      `names of at most ${MAX_NAME_LENGTH} characters`,
      (name) => typeof name === 'string' && name.length <= MAX_NAME_LENGTH,
    ).nullish(),
  })
  .refine(({ Nodes, NodeNames }) => Nodes ?? NodeNames, 'give Nodes or NodeNames');

export type Call = z.infer<typeof callFormat>;
export type Labelled = z.infer<typeof nodeFormat>;

function parse<T>(text: string, format: z.ZodType<T>, place: string[]): T {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw new Refusal(400, 'the body is not JSON');
  }
  const { data, error } = format.safeParse(json);
  if (!error) return data;
  const [issue] = error.issues;
  throw new Refusal(
    400,
    `the body is no filter call: ${[...place, ...(issue?.path ?? [])].join('.')} ${issue?.message}`,
  );
}

export function callIn(body: Body): Call {
  return parse(body.outline(), callFormat, []);
}

export function nodeIn(body: Body, span: Span): Labelled {
  return parse(body.text(span), nodeFormat, ['Nodes.items[]']);
}
