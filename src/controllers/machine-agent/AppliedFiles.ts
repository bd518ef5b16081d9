import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { type Logger, decodeText } from 'kube-interlock';
import { type Configuration, configurationFormat } from './configuration.js';
import { moveDurably, readIfThere, removeDurably, writeDurably } from './durableFiles.js';
import type { Entry } from './entry.js';
import { parseJsonFile } from './jsonFile.js';
import { SLOTS, type Slot, pathsOf, stateFolderOf } from './layout.js';

function sha256(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** Each slot's applied configuration, with its checksum. The slot that has one is the active one. */
export class AppliedFiles {
  readonly #root: string;
  readonly #log: Logger;
  readonly #warnedOf = new Set<Slot>();

  constructor(root: string, log: Logger) {
    this.#root = root;
    this.#log = log;
  }

  /** During a repave both slots can have a file. Then `entry` decides which is active. */
  activeSlot({ stage, to }: Entry): Slot {
    const [only, second] = SLOTS.filter((slot) => existsSync(pathsOf(this.#root, slot).applied));
    if (!only) throw new Error(`there is no ${pathsOf(this.#root, 'kube1').applied}; write one to set this host up`);
    if (!second) return only;
    if (stage === 'Retiring' && to) return to;
    throw new Error(
      `both slots have an applied configuration in ${stateFolderOf(this.#root)}; delete that of the one that is not the node`,
    );
  }

  async read(slot: Slot): Promise<Configuration> {
    const { applied, checksum } = pathsOf(this.#root, slot);
    const [bytes, stated] = [await readFile(applied), await readIfThere(checksum)];
    if (stated && decodeText(stated)?.trim().split(/\s/)[0]?.toLowerCase() !== sha256(bytes))
      throw new Error(`${applied} does not match ${checksum}; if you changed it on purpose, delete the checksum`);
    if (!stated && !this.#warnedOf.has(slot)) {
      this.#warnedOf.add(slot);
      this.#log.warn({ file: applied }, 'the applied configuration has no checksum');
    }
    return parseJsonFile(applied, bytes, configurationFormat);
  }

  stage(slot: Slot, configuration: Configuration): Promise<void> {
    return writeDurably(pathsOf(this.#root, slot).staged, `${JSON.stringify(configuration, null, 2)}\n`);
  }

  /** The checksum goes first, so the file is never there without it. */
  async adopt(slot: Slot): Promise<void> {
    const { staged, applied, checksum } = pathsOf(this.#root, slot);
    if (existsSync(applied) && !existsSync(staged)) return;
    await writeDurably(checksum, `${sha256(await readFile(staged))}\n`);
    await moveDurably(staged, applied);
  }

  async remove(slot: Slot): Promise<void> {
    const { staged, applied, checksum } = pathsOf(this.#root, slot);
    for (const file of [staged, applied, checksum]) await removeDurably(file);
  }
}
