import { expect, test } from '@jest/globals';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT, loadProject } from '../src/project/loadProject.js';

test('the framework names no controller, and none of their kinds, gates or effects', () => {
  const { controllers, resources } = loadProject(PACKAGE_ROOT);
  const names = [
    ...[...controllers.values()].flatMap(({ name, gates, effects }) => [name, ...gates.keys(), ...effects.keys()]),
    ...[...resources.values()].filter(({ declaredBy }) => declaredBy).map(({ kind }) => kind),
  ];
  const source = join(PACKAGE_ROOT, 'src');
  const files = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter(
    (path) => path.endsWith('.ts') && !/^(controllers|vsphere)/.test(path),
  );
  expect(files.length).toBeGreaterThan(50);
  expect(
    files.flatMap((path) =>
      names.filter((name) => readFileSync(join(source, path), 'utf8').includes(name)).map((name) => `${path}: ${name}`),
    ),
  ).toEqual([]);
});
