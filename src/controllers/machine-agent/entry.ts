import type { JournalReadOutput, JournalWriteInput } from '../../../generated/controllers/machine-agent.js';

export type Entry = JournalReadOutput;

export function changed(entry: Entry, change: JournalWriteInput): Entry {
  const { stage, down, nodeUID, ...ofRepave } = { ...entry, ...change };
  return { stage, down, nodeUID, ...(stage !== 'Steady' && ofRepave) };
}
