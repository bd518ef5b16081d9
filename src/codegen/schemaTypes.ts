import { type JSONSchema, compile } from 'json-schema-to-typescript';
import type { OpenApiSchema } from '../table/format/schema.js';

export const BANNER = '// Written by `interlock codegen` from schema/. Do not edit.';

export function pascalCase(name: string): string {
  return name.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** The TypeScript for a schema that is a kind, or a list of one. */
export function resourceTypeOf({ resource, nullable, items }: OpenApiSchema): string | undefined {
  if (resource) return nullable ? `${resource} | null` : resource;
  return items?.resource && !items.nullable ? `${items.resource}[]` : undefined;
}

export function kindsIn({ resource, items, additionalProperties, properties = {} }: OpenApiSchema): string[] {
  const parts = [items, additionalProperties, ...Object.values(properties)].filter((part) => part !== undefined);
  return resource ? [resource] : parts.flatMap(kindsIn);
}

/** Only what shapes a type. Rules such as `minItems` and `oneOf` would turn into tuples and unions. */
function shapeOf(schema: OpenApiSchema): JSONSchema {
  const { type, description, properties, additionalProperties, required, items, nullable } = schema;
  if (schema['x-kubernetes-int-or-string']) return { description, type: ['integer', 'string'] };
  if (schema.resource) return { description, tsType: resourceTypeOf(schema) };
  if (!type) return { description, tsType: 'unknown' };
  const open = schema['x-kubernetes-preserve-unknown-fields'] === true;
  return {
    description,
    type: nullable ? [type, 'null'] : type,
    ...(schema.enum && { enum: schema.enum as JSONSchema['enum'] }),
    ...(items && { items: shapeOf(items) }),
    ...(type === 'object' && {
      required: required ?? [],
      properties: Object.fromEntries(Object.entries(properties ?? {}).map(([name, field]) => [name, shapeOf(field)])),
      additionalProperties: additionalProperties ? shapeOf(additionalProperties) : open,
    }),
  };
}

/** An exported TypeScript type for a schema. `fixed` gives further required fields, as TypeScript. */
export function declareType(name: string, schema: OpenApiSchema, fixed: Record<string, string> = {}): Promise<string> {
  const shape = shapeOf(schema);
  const extra = Object.entries(fixed).map(([field, tsType]): [string, JSONSchema] => [field, { tsType }]);
  if (extra.length > 0) {
    const declared = Object.entries(shape.properties ?? {}).filter(([field]) => !Object.hasOwn(fixed, field));
    shape.properties = Object.fromEntries([...extra, ...declared]);
    shape.required = [...Object.keys(fixed), ...(schema.required ?? [])];
  }
  return compile(shape, name, { bannerComment: '', style: { singleQuote: true, printWidth: 120 } });
}
