// The pieces that any of our YAML formats is built from.
import { z } from 'zod';
import { suggest } from '../text/suggest.js';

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

export const slug = z
  .string()
  .max(63)
  .regex(/^[a-z]([-a-z0-9]*[a-z0-9])?$/, 'use lower-case words joined by "-", as in "hand-over"');
export const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected a string, a number or a boolean');
export const fields = z.record(z.string(), z.unknown(), 'expected a mapping');
