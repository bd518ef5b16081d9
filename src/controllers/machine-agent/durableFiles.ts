// Small files that a loss of power leaves either old or new.
import { mkdir, open, readFile, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';

export function unlessMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
  throw error;
}

export function readIfThere(file: string): Promise<Buffer | undefined> {
  return readFile(file).catch(unlessMissing);
}

/** Makes it lasting that the file is there, or is not. */
export async function syncFolderOf(file: string): Promise<void> {
  const folder = await open(dirname(file), 'r').catch(unlessMissing);
  try {
    await folder?.sync();
  } finally {
    await folder?.close();
  }
}

export async function moveDurably(from: string, to: string): Promise<void> {
  await rename(from, to);
  await syncFolderOf(to);
}

export async function writeDurably(file: string, content: string, mode: number = 0o600): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const draft = await open(`${file}.new`, 'w', mode);
  try {
    await draft.writeFile(content);
    await draft.sync();
  } finally {
    await draft.close();
  }
  await moveDurably(`${file}.new`, file);
}

export async function removeDurably(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true });
  await syncFolderOf(path);
}
