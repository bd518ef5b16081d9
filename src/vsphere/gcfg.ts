import { UnusableError } from './errors.js';

export interface Section {
  /** In lower case, as are the keys. */
  name: string;
  label: string | undefined;
  line: number;
  /** A bare key has no `=`, and the value `true`. */
  values: Map<string, { text: string; line: number; bare: boolean }>;
}

const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\', '"': '"', n: '\n', t: '\t' };

/** Parses the git-config dialect of the vSphere CSI driver's file. An error names the line and never quotes a value. */
export function parseGcfg(file: string, content: string): Section[] {
  const lines = content.replace(/^\uFEFF/, '').split(/\r?\n/);
  const sections: Section[] = [];
  let current: Section | undefined;
  let line = 0;
  const fail = (why: string): never => {
    throw new UnusableError(`${file}:${line}: ${why}`);
  };
  while (line < lines.length) {
    const text = (lines[line++] ?? '').trimStart();
    if (/^([#;]|$)/.test(text)) continue;
    if (text.startsWith('[')) {
      const [, written = '', quoted] =
        /^\[\s*([\w-]+)\s*(?:"((?:[^"\\]|\\.)*)")?\s*\]\s*(?:[#;].*)?$/.exec(text) ??
        fail('write a section as [Global] or [VirtualCenter "host"]');
      const [name, label] = [written.toLowerCase(), quoted?.replace(/\\(.)/g, '$1')];
      current = sections.find((section) => section.name === name && section.label === label);
      if (!current) sections.push((current = { name, label, line, values: new Map() }));
      continue;
    }
    const [, key = '', rest] =
      /^([a-z][\w-]*)\s*(?:=(.*)|[#;].*)?$/is.exec(text) ?? fail('write a setting as key = "value"');
    const at = line;
    const value = rest === undefined ? 'true' : readValue(rest, () => lines[line++] ?? '', fail);
    (current ?? fail('a setting must be inside a section')).values.set(key.toLowerCase(), {
      text: value,
      line: at,
      bare: rest === undefined,
    });
  }
  return sections;
}

function readValue(first: string, nextLine: () => string, fail: (why: string) => never): string {
  let [value, spaces, quoted] = ['', '', false];
  const characters = [...first.trimStart()];
  const add = (text: string): void => void ([value, spaces] = [value + spaces + text, '']);
  for (let character = characters.shift(); character !== undefined; character = characters.shift()) {
    if (character === '"') {
      quoted = !quoted;
      add('');
    } else if (character === '\\') {
      const escaped = characters.shift();
      if (escaped === undefined && !quoted) characters.push(...nextLine());
      else if (quoted || escaped === '"')
        add(ESCAPES[escaped ?? ''] ?? fail('unknown escape; write a backslash as \\\\'));
      else fail('a backslash needs quotes around the value, and is written \\\\');
    } else if (quoted) add(character);
    else if (character === '#' || character === ';') break;
    else if (/\s/.test(character)) spaces += character;
    else add(character);
  }
  return quoted ? fail('a quote is not closed') : value;
}
