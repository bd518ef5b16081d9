import { z } from 'zod';
import type { Json } from '../../object/json.js';
import { description, fields, mapping, nested } from './parts.js';

/** The OpenAPI schema of a CRD, which also describes the inputs and outputs of effects. */
export type OpenApiSchema = {
  type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean';
  /** In a signature: a whole object of this kind. */
  resource?: string;
  /** In a signature: it is kept out of status, Events, logs and errors. */
  sensitive?: boolean;
  title?: string;
  description?: string;
  properties?: Record<string, OpenApiSchema>;
  additionalProperties?: OpenApiSchema;
  required?: string[];
  items?: OpenApiSchema;
  enum?: Json[];
  default?: Json;
  nullable?: boolean;
  format?: string;
  'x-kubernetes-validations'?: { rule: string; message?: string }[];
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
  'x-kubernetes-list-type'?: 'atomic' | 'set' | 'map';
  'x-kubernetes-list-map-keys'?: string[];
};

const count = z.int().min(0);

export const resourceSchemaFormat = mapping({ resource: z.string(), description, nullable: z.boolean().optional() });

/** One level of a schema. */
export const schemaFormat = mapping({
  type: z.enum(['object', 'array', 'string', 'integer', 'number', 'boolean']),
  description,
  title: z.string(),
  properties: fields,
  additionalProperties: z.union([fields, z.boolean()], 'expected a schema'),
  externalDocs: mapping({ description, url: z.string().optional() }),
  sensitive: z.boolean(),
  required: z.array(z.string()),
  items: fields,
  enum: z.array(nested).min(1),
  default: nested,
  example: nested,
  nullable: z.boolean(),
  format: z.string(),
  pattern: z.string(),
  minimum: z.number(),
  maximum: z.number(),
  exclusiveMinimum: z.boolean(),
  exclusiveMaximum: z.boolean(),
  multipleOf: z.number(),
  minLength: count,
  maxLength: count,
  minItems: count,
  maxItems: count,
  minProperties: count,
  maxProperties: count,
  uniqueItems: z.literal(false, 'the API server refuses this; use x-kubernetes-list-type: set'),
  allOf: z.array(fields),
  anyOf: z.array(fields),
  oneOf: z.array(fields),
  not: fields,
  'x-kubernetes-int-or-string': z.boolean(),
  'x-kubernetes-preserve-unknown-fields': z.literal(true),
  'x-kubernetes-embedded-resource': z.boolean(),
  'x-kubernetes-list-type': z.enum(['atomic', 'set', 'map']),
  'x-kubernetes-list-map-keys': z.array(z.string()).min(1),
  'x-kubernetes-map-type': z.enum(['atomic', 'granular']),
  'x-kubernetes-validations': z.array(
    mapping({
      rule: z.string(),
      message: z.string().optional(),
      messageExpression: z.string().optional(),
      reason: z
        .enum(['FieldValueInvalid', 'FieldValueForbidden', 'FieldValueRequired', 'FieldValueDuplicate'])
        .optional(),
      fieldPath: z.string().optional(),
      optionalOldSelf: z.boolean().optional(),
    }),
  ),
}).partial();
