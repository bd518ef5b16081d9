// The ways in which a tar archive writes text and numbers.
export const BLOCK = 512;
/** For a long name, a set of PAX records, or the map of a sparse file. */
export const MAX_METADATA_BYTES = 4 * 2 ** 20;

export type PaxRecord = [key: string, value: string];

export function textAt(bytes: Buffer, start: number, length: number): string {
  const field = bytes.subarray(start, start + length);
  return field.toString('utf8', 0, field.includes(0) ? field.indexOf(0) : length);
}

/** Octal, or GNU's base 256 if the first bit is set. NaN if it is neither. */
export function numberAt(block: Buffer, start: number, length: number): number {
  if (block.readUInt8(start) & 0x80)
    return Number(BigInt.asIntN(length * 8 - 1, BigInt(`0x${block.toString('hex', start, start + length)}`)));
  const digits = /^[ \0]*([0-7]*)[ \0]*$/.exec(block.toString('latin1', start, start + length))?.[1];
  return digits === undefined ? NaN : parseInt(`0${digits}`, 8);
}

/** NaN for anything but a whole number in decimal. */
export function decimal(text: string | undefined): number {
  return /^-?\d+$/.test(text ?? '') ? Number(text) : NaN;
}

export function isSize(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0;
}

/** In order, as a key may repeat. Each is `LENGTH KEY=VALUE\n`, and LENGTH counts all of its bytes. */
export function paxRecordsOf(bytes: Buffer): PaxRecord[] {
  const records: PaxRecord[] = [];
  for (let start = 0; start < bytes.length;) {
    const end = start + parseInt(bytes.toString('latin1', start, start + 20), 10);
    const [, key, value] = /^\d+ ([^=]+)=(.*)\n$/s.exec(bytes.toString('utf8', start, end)) ?? [];
    if (key === undefined || value === undefined || end > bytes.length) throw new Error('a PAX record is damaged');
    records.push([key, value]);
    start = end;
  }
  return records;
}
