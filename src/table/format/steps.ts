import { z } from 'zod';
import { cel, fields, identifier, mapping, named, nested, slug, template } from './parts.js';

/** The object that a step writes: `self`, a read, or a loop variable. With `?` the step is skipped if it is absent. */
const object = z
  .string()
  .regex(/^[a-zA-Z][a-zA-Z0-9]*\??$/, 'name self, a read or a loop variable')
  .default('self');
const steps = z.array(nested).min(1);
const on = z.record(z.string(), steps);
const made = {
  owner: identifier.optional(),
  as: identifier.optional(),
  on: on.optional(),
};

export const stepFormats = {
  call: mapping({
    call: z.string(),
    with: template.optional(),
    as: identifier.optional(),
    on: on.optional(),
    cases: z.array(mapping({ when: cel, do: steps })).optional(),
  }),
  patch: mapping({ patch: fields, object, on: on.optional() }),
  status: mapping({ status: fields, object }),
  replace: mapping({ replace: fields, object }),
  condition: mapping({ condition: fields, object }),
  removeCondition: mapping({ removeCondition: z.string(), object }),
  addFinalizer: mapping({ addFinalizer: z.string(), object }),
  removeFinalizer: mapping({ removeFinalizer: z.string(), object }),
  addOwner: mapping({ addOwner: identifier, object }),
  create: mapping({ create: fields, ...made, controller: z.literal(true).optional() }),
  apply: mapping({ apply: fields, ...made, when: cel.optional() }),
  prune: mapping({ prune: z.array(z.string()).min(1) }),
  delete: mapping({ delete: identifier }),
  event: mapping({ event: fields, object }),
  run: mapping({ run: slug, with: named(template), object }),
  forEach: mapping({ forEach: cel, as: identifier, limit: z.int().min(1), do: steps }),
  confirm: mapping({ confirm: z.array(identifier).min(1) }),
  fail: mapping({ fail: z.string() }),
  dismiss: mapping({ dismiss: z.literal('fault') }),
  decide: mapping({ decide: z.literal('again') }),
  reply: mapping({ reply: template }),
  refuse: mapping({ refuse: z.string(), message: z.string() }),
};

export type StepName = keyof typeof stepFormats;
