import { type Json, isJsonObject, own } from '../object/json.js';
import type { OpenApiSchema } from './OpenApiSchema.js';

/** What the API server stores: it drops undeclared fields and stray nulls, and fills in defaults. */
export function pruned(value: Json, schema: OpenApiSchema): Json {
  const { items, properties = {}, additionalProperties } = schema;
  if (Array.isArray(value)) return items ? value.map((item) => pruned(item, items)) : value;
  if (!isJsonObject(value)) return value;
  const fields = Object.keys({ ...value, ...properties }).flatMap((name): [string, Json][] => {
    const [given, declared] = [own(value, name), own(properties, name) ?? additionalProperties];
    if (!declared) return given !== undefined && schema['x-kubernetes-preserve-unknown-fields'] ? [[name, given]] : [];
    const field = given === undefined || (given === null && !declared.nullable) ? declared.default : given;
    return field === undefined ? [] : [[name, pruned(field, declared)]];
  });
  return Object.fromEntries(fields);
}
