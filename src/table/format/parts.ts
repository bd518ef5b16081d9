import { z } from 'zod';
import { suggest } from '../../text/suggest.js';

/** A mapping in which an unknown key is an error that names the nearest known one. */
export function mapping<TShape extends z.ZodRawShape>(shape: TShape): z.ZodObject<TShape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const [key = ''] = issue.keys;
      if (key.includes(' ')) return `Unknown key "${key}". Inside { }, put quotes around a text that holds a comma.`;
      return `Unknown key "${key}". ${suggest(key, Object.keys(shape))}`;
    },
  });
}

export const identifier = z.string().regex(/^[a-zA-Z][a-zA-Z0-9]*$/, 'use letters and digits only, as in "diskPath"');
export const typeName = z.string().regex(/^[A-Z][a-zA-Z0-9]*$/, 'use CamelCase, as in "NotFound"');
export const slug = z
  .string()
  .max(63)
  .regex(/^[a-z]([-a-z0-9]*[a-z0-9])?$/, 'use lower-case words joined by "-", as in "hand-over"');
export const description = z.string().optional();
export const cel = z.string({ error: 'expected a CEL expression in a string' });
/** A value whose strings may hold `${CEL}`. The compiler checks it against the type of the place where it goes. */
export const template = z.unknown().refine((value) => value !== undefined);
/** A part that the compiler parses when it knows which of several forms it has. */
export const nested = z.unknown();
export const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected a string, a number or a boolean');
export const fields = z.record(z.string(), z.unknown(), 'expected a mapping');

export function named<T extends z.ZodType>(value: T): z.ZodDefault<z.ZodRecord<z.ZodString, T>> {
  return z.record(identifier, value).default({} as never);
}
