import { z } from 'zod';
import {
  cel,
  description,
  fields,
  identifier,
  mapping,
  named,
  nested,
  scalar,
  slug,
  template,
  typeName,
} from './parts.js';

export const API_VERSION = 'interlock.dev/v1alpha1';
/** At the top of a document of `schema/FOLDER/`, this gives editors the JSON Schema that codegen writes. */
export const SCHEMA_LINK = '# yaml-language-server: $schema=../../generated/documents.schema.json';
export const DOCUMENT_KINDS = [
  'Controller',
  'Resource',
  'Effects',
  'FeatureGate',
  'TransitionTable',
  'Guard',
  'Sweep',
  'Procedure',
  'Fragment',
  'Verification',
] as const;
export type DocumentKind = (typeof DOCUMENT_KINDS)[number];

/** The kinds that have rows. They share one set of names, as logs and commands show them side by side. */
export const PROGRAM_KINDS: readonly DocumentKind[] = ['TransitionTable', 'Guard', 'Sweep', 'Procedure'];

export const headerFormat = z.object({ apiVersion: z.literal(API_VERSION), kind: z.enum(DOCUMENT_KINDS) });

const header = { ...headerFormat.shape, metadata: mapping({ name: slug }), description };
/** Such as `30s`, or `${settings.name}`. */
const duration = z.string({ error: 'expected a duration such as 30s' });
const steps = z.array(nested).min(1);
const verb = z.enum(['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection']);

const allows = z.record(z.string(), z.array(verb).min(1));

export const agentFormat = mapping({
  of: slug,
  role: z.string().min(1),
  group: z.string().min(1),
  identity: named(mapping({ description: z.string(), example: z.string().min(1) })),
  sees: z.record(z.string(), mapping({ name: template.optional(), labels: fields.optional() })).default({}),
});

export const controllerFormat = mapping({
  ...header,
  agent: agentFormat.optional(),
  constants: named(scalar),
  settings: named(
    mapping({
      description: z.string(),
      type: z.enum(['string', 'integer', 'boolean', 'duration']),
      enum: z.array(z.string()).min(1).optional(),
      default: scalar,
      env: z.string().optional(),
    }),
  ),
  functions: named(mapping({ description, parameters: named(fields), returns: fields })),
  mounts: z
    .array(mapping({ secret: z.string(), path: z.string().startsWith('/'), optional: z.boolean().default(false) }))
    .default([]),
  delegates: allows.default({}),
  schedulerExtender: mapping({ addressSetting: identifier }).optional(),
  roles: z.record(slug, mapping({ description: z.string(), allows })).default({}),
});

const versionParts = {
  version: slug,
  served: z.boolean().default(true),
  deprecated: z.boolean().optional(),
  deprecationWarning: z.string().optional(),
  statusSubresource: z.boolean().default(false),
  scaleSubresource: mapping({
    specReplicasPath: z.string(),
    statusReplicasPath: z.string(),
    labelSelectorPath: z.string().optional(),
  }).optional(),
  selectableFields: z.array(z.string().startsWith('.')).optional(),
  printerColumns: z
    .array(
      mapping({
        name: z.string(),
        type: z.enum(['string', 'integer', 'number', 'boolean', 'date']),
        jsonPath: z.string().startsWith('.'),
        description,
        format: z.string().optional(),
        priority: z.int().optional(),
      }),
    )
    .default([]),
  schema: fields,
};

export const resourceFormat = mapping({
  ...header,
  metadata: mapping({ name: typeName }),
  group: z.string(),
  plural: slug,
  singular: slug.optional(),
  listKind: typeName.optional(),
  shortNames: z.array(slug).default([]),
  categories: z.array(slug).optional(),
  scope: z.enum(['Namespaced', 'Cluster']),
  namespace: slug.optional(),
  external: z.boolean().default(false),
  optional: z.boolean().default(false),
  labels: z.record(z.string(), z.string()).optional(),
  annotations: z.record(z.string(), z.string()).optional(),
  ...versionParts,
  otherVersions: z.array(mapping(versionParts)).default([]),
  storageVersion: slug.optional(),
  conversion: fields.optional(),
});

export type ResourceDeclaration = z.infer<typeof resourceFormat>;

export const effectsFormat = mapping({
  ...header,
  metadata: mapping({ name: identifier }),
  faults: z.record(typeName, mapping({ description: z.string(), retry: z.boolean() })).default({}),
  methods: named(
    mapping({
      description: z.string(),
      input: fields.default({ type: 'object' }),
      output: fields.optional(),
      faults: z.array(typeName).default([]),
      deadline: duration,
      readOnly: z.literal(true).optional(),
      settle: duration.optional(),
    }),
  ),
});

export const gateFormat = mapping({
  ...header,
  metadata: mapping({ name: typeName }),
  reads: named(nested),
  enabled: cel,
});

const rows = z.array(nested).min(1);
const observing = { ...header, reads: named(nested), facts: named(nested) };
const stepping = { sequences: z.record(slug, steps).default({}), onFault: steps.optional() };
const decision = { ...observing, uses: z.array(slug).default([]), rows };
const acting = { ...decision, ...stepping };

export const fragmentFormat = mapping({ ...observing, ...stepping, groups: z.record(slug, rows).default({}) });

export const tableFormat = mapping({ ...acting, for: z.string(), unsettled: cel.optional() });

export const guardFormat = mapping({
  ...decision,
  for: z.string(),
  operations: z.array(z.enum(['CREATE', 'UPDATE', 'DELETE'])).min(1),
  match: cel.optional(),
  forEach: mapping({ kind: z.string(), selector: template.optional(), as: identifier }).optional(),
  onError: z.enum(['allow', 'deny']),
  failurePolicy: z.enum(['Fail', 'Ignore']),
});

export const sweepFormat = mapping({
  ...acting,
  every: duration.optional(),
  list: mapping({ reads: named(nested), call: z.string(), with: fields.optional() }),
  key: template,
  subject: mapping({ kind: z.string(), name: template, namespace: template.optional() }),
});

export const procedureFormat = mapping({
  ...acting,
  input: fields,
  output: fields,
  subject: nested.optional(),
  serial: z.boolean().default(false),
  command: mapping({ name: slug, arguments: z.array(identifier).default([]), prints: z.string() }).optional(),
});

const bound = z.int().min(0);
const gates = z.record(typeName, z.boolean()).default({});
const properties = z.record(slug, cel).default({});

export const verificationFormat = mapping({
  ...header,
  outside: fields.optional(),
  reads: named(nested),
  invariants: properties,
  settled: properties,
  writes: z.record(slug, mapping({ for: z.string(), holds: cel })).default({}),
  refusals: z.record(slug, mapping({ for: z.string(), when: cel, message: z.string() })).default({}),
  moves: z
    .record(
      slug,
      mapping({
        says: z.string(),
        user: z.string().default('someone'),
        forEach: cel.optional(),
        as: identifier.default('item'),
        when: cel.optional(),
        do: steps.optional(),
        ask: slug.optional(),
        with: fields.optional(),
        change: fields.optional(),
        gates,
        automatic: z.boolean().default(false),
      }),
    )
    .default({}),
  casts: z.record(slug, z.array(slug).min(1)).default({}),
  scenarios: z
    .array(
      mapping({
        name: slug,
        description,
        objects: z.array(fields),
        outside: fields.optional(),
        gates,
        tables: z.array(slug).min(1).optional(),
        moves: z.array(slug).default([]),
        bounds: mapping({ faults: bound, edits: bound, deadlines: bound.default(2) }),
        waives: z.record(slug, z.string()).default({}),
      }),
    )
    .min(1),
});
