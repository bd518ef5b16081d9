// Reads a tar archive. tar-stream will not do: it passes over damaged PAX records, and loses the maps of sparse files.
import { ByteReader } from './ByteReader.js';
import {
  BLOCK,
  MAX_METADATA_BYTES,
  type PaxRecord,
  decimal,
  isSize,
  numberAt,
  paxRecordsOf,
  textAt,
} from './fields.js';
import { type Extent, extentsOf, readGnuMap, readPaxMap } from './sparse.js';

/** To chown, the next number means "leave it as it is", which would be root. */
const MAX_ID = 2 ** 32 - 2;
const TYPES: Record<string, Entry['type']> = {
  '\0': 'file',
  '0': 'file',
  '1': 'link',
  '2': 'symlink',
  '3': 'device',
  '4': 'device',
  '5': 'directory',
  '6': 'pipe',
  '7': 'file',
  S: 'file',
};

export interface Entry {
  name: string;
  type: 'file' | 'link' | 'symlink' | 'device' | 'directory' | 'pipe';
  linkname: string;
  mode: number;
  uid: number;
  gid: number;
  mtime: Date;
  size: number;
  /** What lies between the pieces is a hole. It can be read until the next entry is asked for. */
  content: AsyncIterable<{ offset: number; bytes: Buffer }>;
}

function checkSum(header: Buffer): void {
  const sum = header.reduce((total, byte, at) => total + (at >= 148 && at < 156 ? 0x20 : byte), 0);
  if (sum !== numberAt(header, 148, 8)) throw new Error('it is no tar archive, or a header is damaged');
}

function nameIn(header: Buffer): string {
  // The GNU format has other fields in the place of the prefix.
  const prefix = textAt(header, 257, 6) === 'ustar' ? textAt(header, 345, 155) : '';
  return `${prefix && `${prefix}/`}${textAt(header, 0, 100)}`;
}

async function* contentOf(reader: ByteReader, extents: readonly Extent[]): Entry['content'] {
  for (const { offset, length } of extents)
    for (let done = 0; done < length;) {
      const bytes = await reader.readUpTo(length - done);
      yield { offset: offset + done, bytes };
      done += bytes.length;
    }
}

/** `end` is where its stored bytes end in the archive. */
async function readEntry(
  header: Buffer,
  flag: string,
  records: readonly PaxRecord[],
  reader: ByteReader,
): Promise<{ entry: Entry; end: number }> {
  // The last record with a key counts, and an empty one leaves the header's field in force.
  const pax = new Map(records);
  const name = pax.get('GNU.sparse.name') || pax.get('path') || nameIn(header);
  const field = (key: string, start: number, length: number): number =>
    pax.get(key) ? decimal(pax.get(key)) : numberAt(header, start, length);
  const [uid, gid, mode] = [field('uid', 108, 8), field('gid', 116, 8), numberAt(header, 100, 8)];
  if (![uid, gid].every((id) => id >= 0 && id <= MAX_ID))
    throw new Error(`${name} has an owner or a group that is no number from 0 to ${MAX_ID}`);
  const seconds = pax.get('mtime') || numberAt(header, 136, 12);
  const mtime = new Date(Number(seconds) * 1000);

  // Old archives mark a folder only by its name.
  const type = TYPES[flag] === 'file' && name.endsWith('/') ? 'directory' : TYPES[flag];
  if (!type) throw new Error(`${name} has the type ${JSON.stringify(flag)}, which cannot be unpacked`);
  const stored = type === 'file' ? field('size', 124, 12) : 0;
  if (!isSize(stored) || !isSize(mode) || Number.isNaN(mtime.getTime()))
    throw new Error(`${name} has a damaged size, mode or time`);

  const gnuMap = flag === 'S' ? await readGnuMap(name, header, reader) : undefined;
  const end = reader.position + stored;
  const map = gnuMap ?? (await readPaxMap(name, records, reader)) ?? { size: stored, numbers: [0, stored] };
  const content = contentOf(reader, extentsOf(name, map, end - reader.position));
  const linkname = pax.get('linkpath') || textAt(header, 157, 100);
  return { entry: { name, type, linkname, mode, uid, gid, mtime, size: map.size, content }, end };
}

async function readMetadata(header: Buffer, reader: ByteReader): Promise<Buffer> {
  const size = numberAt(header, 124, 12);
  if (!isSize(size) || size > MAX_METADATA_BYTES)
    throw new Error('an extended header is damaged, or larger than 4 MiB');
  return reader.read(size);
}

export async function* entriesOf(archive: AsyncIterable<Buffer>): AsyncIterable<Entry> {
  const reader = new ByteReader(archive);
  const global = new Map<string, string>();
  // What the headers before an entry say of it, by their type.
  const extended = new Map<string, PaxRecord[]>();
  while (!(await reader.atEnd())) {
    const header = await reader.read(BLOCK);
    if (header.every((byte) => byte === 0)) continue;
    checkSum(header);
    const flag = header.toString('latin1', 156, 157);
    if (flag === 'g') {
      for (const [key, value] of paxRecordsOf(await readMetadata(header, reader))) {
        if (/^(path|linkpath|size|GNU\.sparse\..*)$/.test(key))
          throw new Error(`a global header sets ${key} for all files`);
        if (/^(uid|gid|mtime)$/.test(key)) global.set(key, value);
      }
    } else if (flag === 'x') extended.set(flag, paxRecordsOf(await readMetadata(header, reader)));
    else if (flag === 'L' || flag === 'K') {
      const text = textAt(await readMetadata(header, reader), 0, MAX_METADATA_BYTES);
      extended.set(flag, [[flag === 'L' ? 'path' : 'linkpath', text]]);
    } else {
      const { entry, end } = await readEntry(header, flag, [...global, ...[...extended.values()].flat()], reader);
      extended.clear();
      yield entry;
      await reader.skipTo(end);
    }
    // Some image builders leave out the padding of the last file.
    if (!(await reader.atEnd())) await reader.skipTo(Math.ceil(reader.position / BLOCK) * BLOCK);
  }
  if (extended.size > 0) throw new Error('the archive is cut short');
}
