import { createReadStream } from 'node:fs';
import { chmod, lchown, link, lstat, lutimes, mkdir, open, readdir, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { PassThrough, type Transform } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import zlib from 'node:zlib';
import { unlessMissing } from '../durableFiles.js';
import type { RootFolder } from './RootFolder.js';
import { type Entry, entriesOf } from './tar/entries.js';

const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';
const isRoot = process.getuid?.() === 0;

async function decompressorFor(file: string): Promise<Transform> {
  const magic = (await buffer(createReadStream(file, { end: 3 }))).toString('hex');
  if (magic.startsWith('1f8b')) return zlib.createGunzip();
  if (/^(fd377a58|425a68)/.test(magic)) throw new Error('it is compressed with xz or bzip2; use gzip');
  if (magic !== '28b52ffd') return new PassThrough();
  const { createZstdDecompress } = zlib as { createZstdDecompress?: () => Transform };
  if (!createZstdDecompress) throw new Error('it is compressed with zstd, which needs Node.js 22.15 or later');
  return createZstdDecompress();
}

async function writeContent(path: string, { content, size }: Entry): Promise<void> {
  const file = await open(path, 'wx');
  try {
    for await (const { offset, bytes } of content)
      for (let done = 0; done < bytes.length;)
        done += (await file.write(bytes, done, bytes.length - done, offset + done)).bytesWritten;
    // A sparse file may end in a hole.
    await file.truncate(size);
  } finally {
    await file.close();
  }
}

/** One archive, laid over what the root holds already. Devices and pipes are left out: the container makes its own. */
class Layer {
  readonly #root: RootFolder;
  /** With the folders above them. A whiteout hides only what came before this layer. */
  readonly #written = new Set<string>();

  constructor(root: RootFolder) {
    this.#root = root;
  }

  async add(entry: Entry): Promise<void> {
    const [folder, name] = [dirname(entry.name), basename(entry.name)];
    if (name === OPAQUE) return this.#hideWithin(dirname(await this.#root.locate(entry.name)));
    if (name.startsWith(WHITEOUT)) {
      const hidden = name.slice(WHITEOUT.length);
      if (/^\.{0,2}$/.test(hidden)) throw new Error(`${entry.name} hides nothing that has a name`);
      return this.#hide(await this.#root.locate(join(folder, hidden)));
    }
    const target = await this.#make(entry);
    if (!target) return;
    for (let path = target; path.length > this.#root.path.length; path = dirname(path)) this.#written.add(path);
    if (entry.type === 'link') return;
    if (isRoot) await lchown(target, entry.uid, entry.gid);
    // After the owner, whose change clears setuid. Anyone but root must be able to go on writing.
    if (entry.type !== 'symlink') await chmod(target, (entry.mode & 0o7777) | (isRoot ? 0 : 0o600));
    await lutimes(target, entry.mtime, entry.mtime);
  }

  async #make(entry: Entry): Promise<string | undefined> {
    const { name, type, linkname } = entry;
    const target = await this.#root.locate(name);
    if (type === 'directory') {
      if (!(await lstat(target).catch(unlessMissing))?.isDirectory()) await mkdir(await this.#root.clear(name));
    } else if (type === 'symlink') await symlink(linkname, await this.#root.clear(name));
    else if (type === 'link') await link(await this.#root.locate(linkname), await this.#root.clear(name));
    else if (type === 'file') await writeContent(await this.#root.clear(name), entry);
    else return undefined;
    return target;
  }

  async #hide(path: string): Promise<void> {
    if (!this.#written.has(path)) await rm(path, { recursive: true, force: true });
    else if ((await lstat(path).catch(unlessMissing))?.isDirectory()) await this.#hideWithin(path);
  }

  async #hideWithin(folder: string): Promise<void> {
    for (const name of (await readdir(folder).catch(unlessMissing)) ?? []) await this.#hide(join(folder, name));
  }
}

/** Unpacks a tar archive as a layer of an OCI image. */
export async function unpack(file: string, root: RootFolder, signal: AbortSignal): Promise<void> {
  const layer = new Layer(root);
  try {
    const archive = await decompressorFor(file);
    // The loop below meets the same error.
    pipeline(createReadStream(file), archive, { signal }).catch(() => undefined);
    try {
      for await (const entry of entriesOf(archive)) await layer.add(entry);
    } finally {
      archive.destroy();
    }
  } catch (error) {
    throw new Error(`cannot unpack the image: ${(error as Error).message}`);
  }
}
