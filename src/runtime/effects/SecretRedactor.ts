import { readFile } from 'node:fs/promises';
import { decodeText } from '../../text/decodeText.js';
import { redacted } from '../../cel/sensitive.js';
import type { Logger } from '../observability/log.js';

const REMEMBERED = 256;

/** The sensitive values that a controller's code has had lately, to be kept out of its errors and its log. */
export class SecretRedactor {
  /** Least recently seen first. */
  readonly #recent = new Set<string>();
  /** By file. These are in use all the time. */
  readonly #mounted = new Map<string, string>();

  remember(texts: readonly string[]): void {
    for (const text of texts) {
      this.#recent.delete(text);
      this.#recent.add(text);
    }
    for (const oldest of this.#recent) if (this.#recent.size > REMEMBERED) this.#recent.delete(oldest);
  }

  async readSecret(file: string): Promise<string> {
    const bytes = await readFile(file).catch(({ code }: NodeJS.ErrnoException) => {
      throw new Error(`cannot read ${file} (${code}); is its Secret there, with this key?`);
    });
    const text = decodeText(bytes)?.replace(/\r?\n$/, '');
    if (text === undefined) throw new Error(`${file} is not UTF-8`);
    this.#mounted.set(file, text);
    this.remember([text]);
    return text;
  }

  hideIn(text: string): string {
    return redacted(text, [...this.#mounted.values(), ...this.#recent]);
  }

  guard(log: Logger): Logger {
    const hidden = (_: string, value: unknown): unknown => {
      const shown = value instanceof Error ? value.message : typeof value === 'bigint' ? String(value) : value;
      return typeof shown === 'string' ? this.hideIn(shown) : shown;
    };
    const clean = (fields: Record<string, unknown>): Record<string, unknown> => {
      if (this.#recent.size === 0) return fields;
      try {
        return JSON.parse(JSON.stringify(fields, hidden)) as Record<string, unknown>;
      } catch {
        return { fields: 'left out, as they are circular' };
      }
    };
    const at =
      (level: Exclude<keyof Logger, 'child'>): Logger['info'] =>
      (fields, message) =>
        log[level](clean(fields), this.hideIn(message));
    const child = (fields: Record<string, unknown>): Logger => this.guard(log.child(clean(fields)));
    return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error'), child };
  }
}
