// A sparse file is stored without its holes, beside a map of where the stored bytes belong. GNU tar has four forms of map.
import type { ByteReader } from './ByteReader.js';
import { BLOCK, MAX_METADATA_BYTES, type PaxRecord, decimal, isSize, numberAt } from './fields.js';

export interface Extent {
  offset: number;
  length: number;
}

export interface SparseMap {
  /** Of the file, with its holes. */
  size: number;
  /** An offset, a length, an offset, and so on. */
  numbers: number[];
}

const GNU_SLOT = 24;

function checkLength(name: string, blocks: number): void {
  if (blocks * BLOCK > MAX_METADATA_BYTES) throw new Error(`the sparse file ${name} has a map of more than 4 MiB`);
}

/** The GNU format: four slots in the header, and 21 in each further block. A byte after the slots says if more follow. */
export async function readGnuMap(name: string, header: Buffer, reader: ByteReader): Promise<SparseMap> {
  const numbers: number[] = [];
  let slots = header.subarray(386, 386 + 4 * GNU_SLOT + 1);
  for (let blocks = 1; ; blocks += 1) {
    for (let at = 0; at + GNU_SLOT < slots.length && slots[at] !== 0; at += GNU_SLOT)
      numbers.push(numberAt(slots, at, 12), numberAt(slots, at + 12, 12));
    if (slots.at(-1) === 0) return { size: numberAt(header, 483, 12), numbers };
    checkLength(name, blocks);
    slots = (await reader.read(BLOCK)).subarray(0, 21 * GNU_SLOT + 1);
  }
}

/** PAX 1.0: the content starts with whole blocks of lines, of which the first counts the extents. */
async function readLeadingMap(name: string, reader: ByteReader): Promise<number[]> {
  const numbers: number[] = [];
  let unfinished = '';
  for (let blocks = 1; numbers.length <= 2 * (numbers[0] ?? 0); blocks += 1) {
    checkLength(name, blocks);
    const lines = (unfinished + (await reader.read(BLOCK)).toString('latin1')).split('\n');
    unfinished = lines.pop() ?? '';
    numbers.push(...lines.map(decimal));
    if (!isSize(numbers[0] ?? NaN) || lines.length === 0) throw new Error(`the sparse file ${name} has a damaged map`);
  }
  return numbers.slice(1, 1 + 2 * (numbers[0] ?? 0));
}

/** Undefined if the records describe no sparse file. */
export async function readPaxMap(
  name: string,
  records: readonly PaxRecord[],
  reader: ByteReader,
): Promise<SparseMap | undefined> {
  const sparse = records.filter(([key]) => key.startsWith('GNU.sparse.'));
  if (sparse.length === 0) return undefined;
  const valueOf = (key: string): string | undefined => sparse.findLast(([it]) => it === `GNU.sparse.${key}`)?.[1];
  const size = decimal(valueOf('realsize') ?? valueOf('size'));
  const version = `${valueOf('major') ?? 0}.${valueOf('minor') ?? 0}`;
  if (version === '1.0') return { size, numbers: await readLeadingMap(name, reader) };
  if (version !== '0.0' && version !== '0.1')
    throw new Error(`the sparse file ${name} has the unknown format ${version}`);
  // 0.1 has one record for the map, and 0.0 one for each number.
  const texts =
    valueOf('map')?.split(',') ?? sparse.filter(([key]) => /\.(offset|numbytes)$/.test(key)).map(([, value]) => value);
  return { size, numbers: texts.map(decimal) };
}

/** The extents must be in order, lie within the file, and use up the stored bytes. */
export function extentsOf(name: string, { size, numbers }: SparseMap, stored: number): Extent[] {
  const extents: Extent[] = [];
  let [sound, end, total] = [isSize(size), 0, 0];
  for (let at = 0; at < numbers.length; at += 2) {
    const [offset = NaN, length = NaN] = numbers.slice(at, at + 2);
    sound &&= isSize(offset) && isSize(length) && offset >= end;
    [end, total] = [offset + length, total + length];
    extents.push({ offset, length });
  }
  if (!sound || end > size || total !== stored) throw new Error(`the sparse file ${name} has a damaged map`);
  return extents;
}
