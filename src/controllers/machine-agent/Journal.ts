import { join } from 'node:path';
import { z } from 'zod';
import type { JournalEffects, JournalWriteInput } from '../../../generated/controllers/machine-agent.js';
import { readIfThere, writeDurably } from './durableFiles.js';
import { type Entry, changed } from './entry.js';
import { parseJsonFile } from './jsonFile.js';
import { SLOTS, stateFolderOf } from './layout.js';

const FORMAT_VERSION = 1;

const journalFormat = z.object({
  formatVersion: z.literal(FORMAT_VERSION, 'a later release wrote this, so run that one'),
  entry: z.object({
    stage: z.enum(['Steady', 'Switching', 'RollingBack', 'Retiring', 'Succeeded', 'Failed']),
    down: z.boolean(),
    nodeUID: z.string(),
    from: z.enum(SLOTS).optional(),
    to: z.enum(SLOTS).optional(),
    error: z.string().optional(),
    request: z
      .object({
        machineUID: z.string(),
        repaveCounter: z.int(),
        nodeUID: z.string(),
        name: z.string(),
        version: z.int(),
      })
      .optional(),
  }),
});

export class Journal implements JournalEffects {
  readonly #file: string;

  constructor(root: string) {
    this.#file = join(stateFolderOf(root), 'journal.json');
  }

  async read(): Promise<Entry> {
    const bytes = await readIfThere(this.#file);
    return bytes
      ? parseJsonFile(this.#file, bytes, journalFormat).entry
      : { stage: 'Steady', down: false, nodeUID: '' };
  }

  async write(change: JournalWriteInput): Promise<void> {
    const entry = changed(await this.read(), change);
    await writeDurably(this.#file, `${JSON.stringify({ formatVersion: FORMAT_VERSION, entry }, null, 2)}\n`);
  }
}
