// Validates a value against a CRD's schema and its CEL rules, as the API server does.
import { Ajv, type ValidateFunction } from 'ajv';
import { libraryCel } from '../cel/library.js';
import { toCel } from '../cel/values.js';
import { type Json, type JsonObject, isJsonObject, own } from '../object/json.js';
import { DYN } from '../cel/valueType.js';
import { celNameOf } from './celNameOf.js';
import type { OpenApiSchema } from './OpenApiSchema.js';
import { traitsOf } from './ruleTraits.js';

let ajv: Ajv | undefined;
const validators = new WeakMap<OpenApiSchema, ValidateFunction>();

/** OpenAPI 3.0 as JSON Schema. */
function forAjv(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(forAjv);
  if (!isJsonObject(schema)) return schema;
  const { exclusiveMinimum, exclusiveMaximum, nullable, ...rest } = schema;
  const nested = ['items', 'additionalProperties', 'allOf', 'anyOf', 'oneOf', 'not'].filter((key) => key in rest);
  return {
    ...rest,
    ...Object.fromEntries(nested.map((key) => [key, forAjv(rest[key])])),
    ...(isJsonObject(rest.properties) && {
      properties: Object.fromEntries(Object.entries(rest.properties).map(([name, it]) => [name, forAjv(it)])),
    }),
    ...(rest.type && nullable && { nullable }),
    ...(exclusiveMinimum && { exclusiveMinimum: rest.minimum }),
    ...(exclusiveMaximum && { exclusiveMaximum: rest.maximum }),
  };
}

/** Why the value breaks the schema, or undefined. `old` is the stored value, for rules that use `oldSelf`. */
export function whyInvalid(value: Json, schema: OpenApiSchema, old?: Json): string | undefined {
  ajv ??= new Ajv({ strict: false, validateFormats: false, unicodeRegExp: false, allowUnionTypes: true });
  const validate = validators.get(schema) ?? ajv.compile(forAjv(schema) as JsonObject);
  validators.set(schema, validate);
  if (validate(value)) return whyRulesFail(value, schema, old, '');
  const [error] = validate.errors ?? [];
  return `${error?.instancePath.slice(1).replaceAll('/', '.')} ${error?.message}`.trim();
}

function withCelNames(value: Json, schema: OpenApiSchema): Json {
  if (Array.isArray(value)) return value.map((item) => withCelNames(item, schema.items ?? {}));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [
      schema.properties ? celNameOf(name) : name,
      withCelNames(field ?? null, own(schema.properties, name) ?? schema.additionalProperties ?? {}),
    ]),
  );
}

// The server refuses a value on which a rule fails to evaluate.
function holds(rule: string, variables: Record<string, unknown>): boolean {
  try {
    return libraryCel.evaluate(rule, variables) === true;
  } catch {
    return false;
  }
}

function whyRulesFail(value: Json, schema: OpenApiSchema, old: Json | undefined, path: string): string | undefined {
  for (const { rule, message } of value === null ? [] : (schema['x-kubernetes-validations'] ?? [])) {
    const { needsTheServer, usesOldSelf } = traitsOf(rule);
    if (needsTheServer || (old === undefined && usesOldSelf)) continue;
    const [self, oldSelf] = [value, old ?? null].map((it) => toCel(withCelNames(it, schema), DYN));
    if (!holds(rule, { self, oldSelf })) return `${path} ${message ?? `failed rule: ${rule}`}`.trim();
  }
  let children: [Json, OpenApiSchema | undefined, Json | undefined, string][] = [];
  if (Array.isArray(value)) {
    const keys = schema['x-kubernetes-list-map-keys'];
    const identity = (item: Json): string =>
      JSON.stringify(keys && isJsonObject(item) ? keys.map((key) => item[key]) : item);
    if ((keys || schema['x-kubernetes-list-type'] === 'set') && new Set(value.map(identity)).size < value.length)
      return `${path} has a duplicate`;
    const before = keys && Array.isArray(old) ? old : [];
    children = value.map((item) => [item, schema.items, before.find((it) => identity(it) === identity(item)), path]);
  } else if (isJsonObject(value)) {
    children = Object.entries(value).map(([name, field]) => [
      field ?? null,
      own(schema.properties, name) ?? schema.additionalProperties,
      isJsonObject(old) ? own(old, name) : undefined,
      path ? `${path}.${name}` : name,
    ]);
  }
  return children.map(([child, of, was, at]) => of && whyRulesFail(child, of, was, at)).find(Boolean);
}
