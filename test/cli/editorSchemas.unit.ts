import { expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { editorSchemas } from '../../src/codegen/editorSchemas.js';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { FLEET_TEXT } from '../support/fleet.js';

const schemas = JSON.parse(JSON.stringify(editorSchemas()));
const ajv = new Ajv({ strict: false, validateFormats: false });
const validators = { documents: ajv.compile(schemas.documents), installation: ajv.compile(schemas.installation) };
const valuesIn = (text: string) =>
  parseAllDocuments(text, { merge: true }).map((document) => document.toJS({ maxAliasCount: -1 }));

test('every document that we ship links to a schema, which accepts it', () => {
  const files = ['schema', 'examples', 'template']
    .flatMap((folder) => readdirSync(join(PACKAGE_ROOT, folder), { recursive: true }).map((path) => join(folder, path)))
    .filter((path) => /(schema|upstream)\/.*\.yaml$|interlock\.yaml$/.test(path));
  expect(files.length).toBeGreaterThan(50);
  for (const file of [...files, 'interlock.yaml']) {
    for (const text of readFileSync(join(PACKAGE_ROOT, file), 'utf8').split(/^---\n/m)) {
      const [value] = valuesIn(text);
      if (!value) continue;
      const [, link, name] = /^# yaml-language-server: \$schema=(.*\/(\w+)\.schema\.json)$/m.exec(text) ?? [];
      // A new project gets its generated/ from init.
      const target = join(PACKAGE_ROOT, dirname(file).replace(/^template/, ''), link ?? 'none');
      expect([file, existsSync(target)]).toEqual([file, true]);
      expect([file, validators[name](value) || validators[name].errors]).toEqual([file, true]);
    }
  }
});

test.each([
  ['plural:', 'plurals:'],
  ['kind: Guard', 'kind: Gaurd'],
  ['cargo: { type: string }', 'cargo: { type: text }'],
  ['do: [delete: self]', 'do: [remove: self]'],
  ['recheck:', 'reCheck:'],
])('the schema refuses %s as %s', (from, to) => {
  expect(valuesIn(FLEET_TEXT).every((value) => validators.documents(value))).toBe(true);
  expect(valuesIn(FLEET_TEXT.replace(from, to)).every((value) => validators.documents(value))).toBe(false);
});

test('every key has a description', () => {
  const bare = (node, path: string): string[] =>
    Object.entries(typeof node === 'object' ? (node ?? {}) : {}).flatMap(([key, child]) => {
      if (key === 'if') return [];
      if (key !== 'properties') return bare(child, path);
      return Object.entries(child).flatMap(([name, field]) => [
        ...(field.description ? [] : [`${path}.${name}`]),
        ...bare(field, name),
      ]);
    });
  expect(bare(schemas, '')).toEqual([]);
});
