import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The paths at which a folder differs from what it should hold: changed, missing or left over. */
export function stalePaths(folder: string, files: ReadonlyMap<string, string>): string[] {
  const present = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const paths = new Set([...files.keys(), ...present.filter((path) => statSync(join(folder, path)).isFile())]);
  const contentOf = (path: string): string | undefined =>
    // A checkout on Windows may have changed the line ends.
    existsSync(join(folder, path)) ? readFileSync(join(folder, path), 'utf8').replaceAll('\r\n', '\n') : undefined;
  return [...paths].filter((path) => contentOf(path) !== files.get(path)).sort();
}

/** Makes the folder hold exactly these files, and returns the paths that it touched. */
export function writeFolder(folder: string, files: ReadonlyMap<string, string>): string[] {
  const stale = stalePaths(folder, files);
  for (const path of stale) {
    const [file, content] = [join(folder, path), files.get(path)];
    if (content === undefined) rmSync(file);
    else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }
  return stale;
}
