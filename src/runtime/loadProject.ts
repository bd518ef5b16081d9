import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join, posix, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compileProject } from '../table/compileProject.js';
import type { Project } from '../table/model.js';
import { SchemaError } from '../table/problem.js';
import type { SourceFile } from '../table/source.js';
import type { Registry } from './implementation.js';

/** Interlock's own folder, whether this runs from `src/` or from `dist/lib/src/`. */
export const PACKAGE_ROOT: string = resolve(fileURLToPath(new URL('../..', import.meta.url))).replace(
  /[\\/]dist[\\/]lib$/,
  '',
);

/** Every YAML file under a folder, apart from hidden ones such as editors leave. Messages call the folder `shownAs`. */
function readFolder(folder: string, shownAs: string): SourceFile[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((place) => place.replaceAll(sep, '/'))
    .filter((place) => /\.ya?ml$/i.test(place) && !/(^|\/)\./.test(place) && statSync(join(folder, place)).isFile())
    .map((place) => ({ place, path: posix.join(shownAs, place) }))
    .map(({ place, path }) => ({ place, path, text: decode(path, readFileSync(join(folder, place))) }));
}

/** The files of the project's `schema/`. Each file of the overlay stands in for the one in the same place. */
export function readSchemaFiles(root: string, overlay?: string): SourceFile[] {
  const folder = join(root, 'schema');
  if (!existsSync(folder)) throw new Error(`${root} is not an Interlock project: it has no schema/ folder`);
  if (overlay && !existsSync(overlay)) throw new Error(`there is no folder ${overlay}`);
  const files = [...readFolder(folder, 'schema'), ...(overlay ? readFolder(overlay, overlay) : [])];
  return [...new Map(files.map((file) => [file.place, file])).values()];
}

export function decode(file: string, bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const line = bytes.toString().split('\uFFFD')[0]?.split('\n') ?? [];
    const position = { file, line: line.length, column: (line.at(-1)?.length ?? 0) + 1 };
    throw new SchemaError([{ ...position, message: 'This is not UTF-8. Save the file as UTF-8.' }]);
  }
}

export function loadProject(root: string, overlay?: string): Project {
  const project = compileProject(readSchemaFiles(root, overlay));
  if (project.controllers.size === 0) throw new Error(`${join(root, 'schema')} declares no Controller`);
  return project;
}

/** A module of the project, by the path of its source without the ending. Undefined if it has not been built. */
export async function importBuilt<TModule>(root: string, source: string): Promise<TModule | undefined> {
  const file = join(root, 'dist', 'lib', `${source}.js`);
  return existsSync(file) ? ((await import(pathToFileURL(file).href)) as TModule) : undefined;
}

export async function loadRegistry(root: string): Promise<Registry> {
  return (await importBuilt<{ registry: Registry }>(root, 'generated/registry'))?.registry ?? {};
}
