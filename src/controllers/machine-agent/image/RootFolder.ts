import { lstat, mkdir, readlink, rm } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { unlessMissing } from '../durableFiles.js';

const MAX_LINKS = 40;

/** A root filesystem. Paths resolve as they would inside it, so no `..` or symbolic link leads out. */
export class RootFolder {
  constructor(readonly path: string) {}

  /** Where the entry with this path is on the host. The last part is not followed. */
  async locate(inside: string): Promise<string> {
    const clean = posix.resolve('/', inside);
    if (clean === '/') return this.path;
    return join(this.path, await this.#resolve(dirname(clean)), basename(clean));
  }

  /** The same, with its folder made and nothing in its place. */
  async clear(inside: string): Promise<string> {
    const target = await this.locate(inside);
    if (target === this.path) throw new Error('the image replaces its root with something that is no folder');
    await mkdir(dirname(target), { recursive: true });
    await rm(target, { recursive: true, force: true });
    return target;
  }

  async #resolve(folder: string): Promise<string> {
    const parts = folder.split('/');
    let [reached, links] = ['/', 0];
    for (let part = parts.shift(); part !== undefined; part = parts.shift()) {
      const next = posix.join(reached, part);
      if (!(await lstat(join(this.path, next)).catch(unlessMissing))?.isSymbolicLink()) {
        reached = next;
        continue;
      }
      if ((links += 1) > MAX_LINKS) throw new Error(`the image has a loop of symbolic links at ${next}`);
      const target = await readlink(join(this.path, next));
      if (target.startsWith('/')) reached = '/';
      parts.unshift(...target.split('/'));
    }
    return reached;
  }
}
