import { closeSync, existsSync, openSync, readFileSync, readSync, readdirSync, statSync } from 'node:fs';
import { join, posix, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Catalog } from '../table/compile/Catalog.js';
import { type Wanted, compileProject } from '../table/compile/compileProject.js';
import { decodeText } from '../text/decodeText.js';
import { LIMITS } from '../source/limits.js';
import type { DocumentKind } from '../table/format/documents.js';
import type { Project } from '../table/model.js';
import { SchemaError } from '../source/problem.js';
import type { SourceFile } from '../source/Source.js';

const YAML = /\.ya?ml$/i;

/** Interlock's own folder, whether this runs from `src/` or from `dist/lib/src/`. */
export const PACKAGE_ROOT: string = resolve(fileURLToPath(new URL('../..', import.meta.url))).replace(
  /[\\/]dist[\\/]lib$/,
  '',
);

export function ownPackage(): { name: string; version: string; files: string[] } {
  return JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as ReturnType<typeof ownPackage>;
}

/** Hidden files, such as editors leave, never match. */
function matches(place: string, pattern: RegExp): boolean {
  return pattern.test(place) && !/(^|\/)\./.test(place);
}

/** The paths of the matching files under a folder. */
function filesIn(folder: string, pattern: RegExp): string[] {
  return (existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [])
    .map((place) => place.replaceAll(sep, '/'))
    .filter((place) => matches(place, pattern) && statSync(join(folder, place)).isFile());
}

/** Whether a file at this path within `schema/` is part of the project. */
export function isSchemaPlace(place: string): boolean {
  return matches(place, YAML);
}

export function schemaPlacesOf(root: string): string[] {
  return filesIn(join(root, 'schema'), YAML);
}

/** What a project is built from, by path within it. */
export function sourcesOf(root: string): string[] {
  const under = (folder: string, pattern: RegExp): string[] =>
    filesIn(join(root, folder), pattern).map((it) => `${folder}/${it}`);
  const configuration = ['tsconfig.json', 'package.json'].filter((file) => existsSync(join(root, file)));
  return [...under('schema', YAML), ...under('src', /\.([cm]?ts|json)$/), ...configuration].sort();
}

/** Messages call the folder `shownAs`. */
function readFolder(folder: string, shownAs: string): SourceFile[] {
  return filesIn(folder, YAML)
    .map((place) => ({ place, path: posix.join(shownAs, place) }))
    .map(({ place, path }) => ({ place, path, text: readText(join(folder, place), path) }));
}

/** Fails if there is none. */
export function schemaFolderOf(root: string): string {
  const folder = join(root, 'schema');
  if (!existsSync(folder)) throw new Error(`${root} is not an Interlock project: it has no schema/ folder`);
  return folder;
}

/** The files of the project's `schema/`. Each file of the overlay stands in for the one in the same place. */
export function readSchemaFiles(root: string, overlay?: string): SourceFile[] {
  const folder = schemaFolderOf(root);
  if (overlay && !existsSync(overlay)) throw new Error(`there is no folder ${overlay}`);
  const files = [...readFolder(folder, 'schema'), ...(overlay ? readFolder(overlay, overlay) : [])];
  return [...new Map(files.map((file) => [file.place, file])).values()];
}

/** Messages call it `shownAs`. It may be a pipe, so its size is known only as it is read. */
export function readText(path: string | 0, shownAs: string, limit: number = LIMITS.fileBytes): string {
  const [file, room] = [path === 0 ? path : openSync(path, 'r'), Buffer.allocUnsafe(limit + 1)];
  let size = 0;
  try {
    for (let more = 1; more > 0 && size <= limit; size += more)
      more = readSync(file, room, size, room.length - size, null);
  } finally {
    if (path !== 0) closeSync(file);
  }
  return textOf(room.subarray(0, size), shownAs, limit);
}

/** Fails if the bytes are too many, or no text. */
export function textOf(bytes: Buffer, shownAs: string, limit: number = LIMITS.fileBytes): string {
  const fail = (line: number, column: number, message: string): never => {
    throw new SchemaError([{ file: shownAs, line, column, message }]);
  };
  if (bytes.length > limit) fail(1, 1, `This is larger than ${limit / 2 ** 20} MiB, which is the limit. Split it.`);
  const text = decodeText(bytes);
  if (text !== undefined) return text;
  const lines = bytes.toString().split('\uFFFD')[0]?.split('\n') ?? [];
  return fail(lines.length, (lines.at(-1)?.length ?? 0) + 1, 'This is not UTF-8. Save the file as UTF-8.');
}

let catalog: Catalog | undefined;

export function builtInKinds(): Catalog {
  return (catalog ??= JSON.parse(readFileSync(join(PACKAGE_ROOT, 'data', 'built-in-kinds.json'), 'utf8')) as Catalog);
}

function compileFiles(root: string, files: readonly SourceFile[], wanted?: Wanted): Project {
  const project = compileProject(files, builtInKinds, wanted);
  if (project.controllers.size + project.resources.size === 0)
    throw new Error(`${join(root, 'schema')} declares no Controller and no Resource`);
  return project;
}

export function loadProject(root: string, overlay?: string, wanted?: Wanted): Project {
  return compileFiles(root, readSchemaFiles(root, overlay), wanted);
}

/** A controller that is not named keeps only its settings and gates. */
function allBut(unwanted: readonly DocumentKind[], names: readonly string[] | undefined): Wanted {
  return (folder, kind) => {
    if (kind === 'Resource' || kind === 'Controller' || kind === 'FeatureGate') return true;
    return (names?.includes(folder) ?? true) && !unwanted.includes(kind);
  };
}

/** Loads only what `run` needs for these controllers, to start sooner. */
export function loadToRun(
  root: string,
  names: readonly string[] | undefined,
  files: readonly SourceFile[] = readSchemaFiles(root),
): Project {
  return compileFiles(root, files, allBut(['Verification', 'Test'], names));
}

/** Loads only what their webhooks need. */
export function loadToAdmit(files: readonly SourceFile[], names: readonly string[] | undefined): Project {
  const unwanted: DocumentKind[] = ['Verification', 'Test', 'TransitionTable', 'Sweep', 'Procedure'];
  return compileProject(files, builtInKinds, allBut(unwanted, names));
}
