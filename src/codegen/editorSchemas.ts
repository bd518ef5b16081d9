// JSON Schemas of our YAML formats. They come from the formats that the compiler parses, so the two cannot drift.
import { z } from 'zod';
import { installationFormat } from '../synth/installation.js';
import * as decision from '../table/format/decision.js';
import * as documents from '../table/format/documents.js';
import { resourceSchemaFormat, schemaFormat } from '../table/format/schema.js';
import { stepFormats } from '../table/format/steps.js';
import { type Json, type JsonObject, isJsonObject, own } from '../object/json.js';
import { KEY_HELP } from './keyHelp.js';

const DOCUMENTS: Readonly<Record<documents.DocumentKind, z.ZodType>> = {
  Controller: documents.controllerFormat,
  Resource: documents.resourceFormat,
  Effects: documents.effectsFormat,
  FeatureGate: documents.gateFormat,
  TransitionTable: documents.tableFormat,
  Guard: documents.guardFormat,
  Sweep: documents.sweepFormat,
  Procedure: documents.procedureFormat,
  Fragment: documents.fragmentFormat,
  Verification: documents.verificationFormat,
};

const ref = (name: string): JsonObject => ({ $ref: `#/definitions/${name}` });
const listOf = (items: Json): JsonObject => ({ type: 'array', items });
const mapOf = (additionalProperties: Json): JsonObject => ({ type: 'object', additionalProperties });
const TEXT = { type: 'string' };
const [STEPS, SCHEMA] = [listOf(ref('step')), ref('schema')];

/** The parts that the compiler parses later, by `KEY` or by `FORMAT.KEY`. */
const INNER: Readonly<Record<string, JsonObject>> = {
  reads: mapOf({ anyOf: [TEXT, ref('read')] }),
  facts: mapOf(ref('fact')),
  rows: listOf(ref('row')),
  groups: mapOf(listOf(ref('row'))),
  sequences: mapOf(STEPS),
  do: STEPS,
  on: mapOf(STEPS),
  onFault: STEPS,
  schema: SCHEMA,
  input: SCHEMA,
  output: SCHEMA,
  returns: SCHEMA,
  parameters: mapOf(SCHEMA),
  'Verification.outside': SCHEMA,
  'Procedure.subject': ref('read'),
  'schema.properties': mapOf(SCHEMA),
  'schema.items': SCHEMA,
  'schema.additionalProperties': { anyOf: [SCHEMA, { type: 'boolean' }] },
  'schema.type': { enum: ['object', 'array', 'string', 'integer', 'number', 'boolean', 'conditions'] },
};

/** `parent` is the format, or the key of the mapping that this one is inside. */
function described(node: Json | undefined, parent: string): Json | undefined {
  if (!isJsonObject(node)) return node;
  const { properties, items, additionalProperties } = node;
  const fields = Object.entries((properties ?? {}) as JsonObject).map(([key, field]): [string, Json] => {
    const inner = own(INNER, `${parent}.${key}`) ?? own(INNER, key) ?? (described(field, key) as JsonObject);
    const description = own(own(KEY_HELP, parent), key) ?? own(KEY_HELP.anywhere, key);
    // In this draft nothing counts beside a $ref.
    return [key, { description, ...(inner.$ref ? { allOf: [inner] } : inner) }];
  });
  return {
    ...node,
    $schema: undefined,
    properties: properties && Object.fromEntries(fields),
    items: described(items, parent),
    additionalProperties: described(additionalProperties, parent),
  };
}

function schemaOf(format: z.ZodType, name: string): JsonObject {
  return described(z.toJSONSchema(format, { io: 'input', target: 'draft-7' }) as JsonObject, name) as JsonObject;
}

export function editorSchemas(): Record<'documents' | 'installation', JsonObject> {
  const $schema = 'http://json-schema.org/draft-07/schema#';
  const anyOf = (name: string, formats: z.ZodType[]): JsonObject[] => formats.map((format) => schemaOf(format, name));
  const { actingRowFormat, guardRowFormat, groupFormat, includeFormat, factFormats, readFormat } = decision;
  const definitions = {
    read: schemaOf(readFormat, 'read'),
    fact: { anyOf: [TEXT, ...anyOf('fact', Object.values(factFormats))] },
    row: { anyOf: anyOf('row', [actingRowFormat, guardRowFormat, groupFormat, includeFormat]) },
    step: { anyOf: anyOf('step', Object.values(stepFormats)) },
    schema: { anyOf: anyOf('schema', [schemaFormat, resourceSchemaFormat]) },
  };
  const byKind = Object.entries(DOCUMENTS).map(([kind, format]) => ({
    if: { required: ['kind'], properties: { kind: { const: kind } } },
    then: schemaOf(format, kind),
  }));
  const { properties, required } = schemaOf(documents.headerFormat, 'header');
  return {
    documents: {
      $schema,
      title: 'A document of schema/',
      type: 'object',
      properties,
      required,
      allOf: byKind,
      definitions,
    },
    installation: { ...schemaOf(installationFormat, 'installation'), $schema, title: 'interlock.yaml' },
  };
}
