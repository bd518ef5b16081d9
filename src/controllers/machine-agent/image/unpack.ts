import { createReadStream } from 'node:fs';
import { chmod, lchown, link, lstat, lutimes, mkdir, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { PassThrough, type Transform, type Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import zlib from 'node:zlib';
import { type Header, extract } from 'tar-stream';
import { unlessMissing } from '../durableFiles.js';
import type { RootFolder } from './RootFolder.js';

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

/** One archive, laid over what the root holds already. Devices and pipes are left out: the container makes its own. */
class Layer {
  readonly #root: RootFolder;
  /** With the folders above them. A whiteout hides only what came before this layer. */
  readonly #written = new Set<string>();

  constructor(root: RootFolder) {
    this.#root = root;
  }

  async add(header: Header, content: AsyncIterable<Buffer>): Promise<void> {
    const [folder, name] = [dirname(header.name), basename(header.name)];
    if (name === OPAQUE) return this.#hideWithin(dirname(await this.#root.locate(header.name)));
    if (name.startsWith(WHITEOUT)) {
      const hidden = name.slice(WHITEOUT.length);
      if (/^\.{0,2}$/.test(hidden)) throw new Error(`${header.name} hides nothing that has a name`);
      return this.#hide(await this.#root.locate(join(folder, hidden)));
    }
    const target = await this.#make(header, content);
    if (!target) return;
    for (let path = target; path.length > this.#root.path.length; path = dirname(path)) this.#written.add(path);
    if (header.type === 'link') return;
    if (isRoot) await lchown(target, header.uid, header.gid);
    // After the owner, whose change clears setuid. Anyone but root must be able to go on writing.
    if (header.type !== 'symlink') await chmod(target, (header.mode & 0o7777) | (isRoot ? 0 : 0o600));
    await lutimes(target, header.mtime, header.mtime);
  }

  async #make({ name, type, linkname }: Header, content: AsyncIterable<Buffer>): Promise<string | undefined> {
    const target = await this.#root.locate(name);
    if (type === 'directory') {
      if (!(await lstat(target).catch(unlessMissing))?.isDirectory()) await mkdir(await this.#root.clear(name));
    } else if (type === 'symlink') await symlink(linkname, await this.#root.clear(name));
    else if (type === 'link') await link(await this.#root.locate(linkname), await this.#root.clear(name));
    else if (type === 'file' || type === 'contiguous-file')
      await writeFile(await this.#root.clear(name), content, { flag: 'wx' });
    else if (type === 'block-device' || type === 'character-device' || type === 'fifo') return undefined;
    else throw new Error(`${name} is of a kind that cannot be unpacked, such as a sparse file`);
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
  const [layer, entries] = [new Layer(root), extract()];
  try {
    const fed = pipeline(createReadStream(file), await decompressorFor(file), entries as unknown as Writable, {
      signal,
    });
    // The loop below meets the same error.
    fed.catch(() => undefined);
    for await (const entry of entries) {
      await layer.add(entry.header, entry as AsyncIterable<Buffer>);
      entry.resume();
    }
    await fed;
  } catch (error) {
    throw new Error(`cannot unpack the image: ${(error as Error).message}`);
  }
}
