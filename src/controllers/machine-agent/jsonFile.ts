import { decodeText } from 'kube-interlock';
import type { z } from 'zod';

/** No message quotes the file, which may hold a secret. */
export function parseJsonFile<T>(name: string, bytes: Buffer, format: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = JSON.parse(decodeText(bytes) ?? '');
  } catch (error) {
    const place = / (at position \d+)/.exec((error as Error).message)?.[0] ?? '';
    throw new Error(`${name} is not JSON in UTF-8${place}`);
  }
  const { data, error } = format.safeParse(value);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new Error(`${name}: ${problems.join('; ')}`);
}
