import type { z } from 'zod';

/** Reads UTF-8, or UTF-16 by its byte-order mark. */
export function textOf(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  return new TextDecoder(encoding ?? 'utf-8', { fatal: true }).decode(bytes);
}

/** No message quotes the file, which may hold a secret. */
export function parseJsonFile<T>(name: string, bytes: Buffer, format: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = JSON.parse(textOf(bytes));
  } catch (error) {
    const place = / (at position \d+)/.exec((error as Error).message)?.[0] ?? '';
    throw new Error(`${name} is not JSON in UTF-8${place}`);
  }
  const { data, error } = format.safeParse(value);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
  throw new Error(`${name}: ${problems.join('; ')}`);
}
