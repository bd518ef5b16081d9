/** Hands out a stream's bytes in the amounts that are asked for. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);
  #position: number = 0;

  constructor(source: AsyncIterable<Buffer>) {
    this.#chunks = source[Symbol.asyncIterator]();
  }

  get position(): number {
    return this.#position;
  }

  async atEnd(): Promise<boolean> {
    while (this.#rest.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) return true;
      this.#rest = next.value;
    }
    return false;
  }

  /** At least one byte. */
  async readUpTo(length: number): Promise<Buffer> {
    if (await this.atEnd()) throw new Error('the archive is cut short');
    const bytes = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(bytes.length);
    this.#position += bytes.length;
    return bytes;
  }

  async read(length: number): Promise<Buffer> {
    const [parts, end]: [Buffer[], number] = [[], this.#position + length];
    while (this.#position < end) parts.push(await this.readUpTo(end - this.#position));
    return Buffer.concat(parts);
  }

  async skipTo(position: number): Promise<void> {
    while (this.#position < position) await this.readUpTo(position - this.#position);
  }
}
