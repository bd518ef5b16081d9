import { z } from 'zod';
import { cel, description, fields, identifier, mapping, nested, scalar, slug, template } from './parts.js';

export const readFormat = mapping({
  kind: z.string(),
  name: template.optional(),
  names: template.optional(),
  namespace: template.optional(),
  by: fields.optional(),
  having: z.string().optional(),
  selector: template.optional(),
  where: cel.optional(),
  live: z.boolean().default(false),
  watch: z.boolean().default(true),
  within: identifier.optional(),
  errorAs: identifier.optional(),
});

export const factFormats = {
  gate: mapping({ gate: z.string() }),
  probe: mapping({ probe: z.string(), with: template.optional(), value: cel.optional() }),
  after: mapping({ after: cel }),
  dryRun: mapping({ dryRun: fields, as: identifier.optional() }),
};

const when = z.record(z.string(), z.union([scalar, z.array(scalar).min(1)], 'expected a value or a list of values'));
const row = { name: slug, description, when: when.default({}), impossible: z.string().optional() };

export const groupFormat = mapping({ group: slug, description, when, rows: z.array(nested).min(1) });

export const includeFormat = mapping({ include: slug, when: when.default({}) });

export const actingRowFormat = mapping({
  ...row,
  idle: z.literal(true).optional(),
  do: z.array(nested).min(1).optional(),
  waitsFor: z.string().optional(),
  recheck: z.string().optional(),
  fresh: z.array(identifier).min(1).optional(),
});

export const guardRowFormat = mapping({ ...row, allow: z.literal(true).optional(), deny: z.string().optional() });
