import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Project } from '../table/model.js';
import { writeFolder } from './outputFolder.js';
import { PACKAGE_ROOT, loadProject, sourcesOf } from './loadProject.js';

const STAMP = '.built';

/** Gives the files of `generated/`, as text by path. */
export type Generate = (project: Project) => Promise<Map<string, string>>;

function digestOf(root: string): string {
  // Another Interlock may generate other code.
  const hash = createHash('sha256').update(String(statSync(join(PACKAGE_ROOT, 'package.json')).ctimeMs));
  for (const file of sourcesOf(root)) hash.update(file).update(readFileSync(join(root, file)));
  return hash.digest('hex');
}

function compilerOf(root: string): string {
  try {
    return join(dirname(createRequire(join(root, 'package.json')).resolve('typescript/package.json')), 'bin', 'tsc');
  } catch {
    throw new Error(`TypeScript is not installed in ${root}. Run "npm install" there.`);
  }
}

/** Brings `generated/` and `dist/lib/` up to date with a project's sources. A build that fails leaves the last one in place. */
export async function ensureBuilt(root: string, generate: Generate): Promise<void> {
  // Interlock's own code is what runs, and a project with no tsconfig.json has no code.
  if (root === PACKAGE_ROOT || !existsSync(join(root, 'tsconfig.json'))) return;
  const [built, digest] = [join(root, 'dist', 'lib'), digestOf(root)];
  if (existsSync(join(built, STAMP)) && readFileSync(join(built, STAMP), 'utf8') === digest) return;
  const project = loadProject(root);
  const compiler = compilerOf(root);
  console.error('Building...');
  writeFolder(join(root, 'generated'), await generate(project));
  const draft = `${built}.${process.pid}`;
  try {
    const { status } = spawnSync(process.execPath, [compiler, '--outDir', draft], {
      cwd: root,
      stdio: ['ignore', 2, 2],
    });
    if (status !== 0) throw new Error('the code does not compile');
    writeFileSync(join(draft, STAMP), digest);
    rmSync(built, { recursive: true, force: true });
    renameSync(draft, built);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
