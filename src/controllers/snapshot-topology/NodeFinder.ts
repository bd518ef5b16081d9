import { MAX_NODES, MAX_PART_BYTES, MAX_PART_VALUES, MIB, Refusal } from './limits.js';

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
/** Of the list in `{"Nodes":{"items":[`. */
const LIST_DEPTH = 3;

export interface Span {
  start: number;
  end: number;
}

interface Size {
  bytes: number;
  values: number;
}

function check({ bytes, values }: Size, what: string): void {
  if (bytes > MAX_PART_BYTES) throw new Refusal(413, `${what} is larger than ${MAX_PART_BYTES / MIB} MiB`);
  if (values > MAX_PART_VALUES) throw new Refusal(413, `${what} has more than ${MAX_PART_VALUES} values`);
}

/**
 * Finds the whole nodes in a call as it arrives, so that they can be parsed one by one. It goes by depth alone, as no
 * other object that we read lies in a list at that depth. It only follows brackets and quotes: JSON.parse judges the syntax.
 */
export class NodeFinder {
  readonly spans: Span[] = [];
  /** Of all that lies outside the spans. A value is counted by the bracket or the comma before it. */
  readonly rest: Size = { bytes: 0, values: 0 };
  /** The node that has begun, if one has. */
  #node: Size | undefined;
  #position: number = 0;
  /** How far the sizes are counted. */
  #counted: number = 0;
  #depth: number = 0;
  #inList: boolean = false;
  #inString: boolean = false;
  #escaped: boolean = false;

  scan(chunk: Buffer): void {
    for (let at = this.#inString ? this.#endOfString(chunk, 0) + 1 : 0; at < chunk.length; at += 1) {
      const byte = chunk[at];
      if (byte === QUOTE) at = this.#endOfString(chunk, at + 1);
      else if (byte === COMMA) (this.#node ?? this.rest).values += 1;
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.#open(byte === OPEN_LIST, this.#position + at);
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.#close(this.#position + at + 1);
    }
    this.#countTo((this.#position += chunk.length));
  }

  /** Where its closing quote is, or else the end of the chunk. */
  #endOfString(chunk: Buffer, start: number): number {
    let at = this.#escaped ? start + 1 : start;
    while (at < chunk.length && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
    this.#inString = at >= chunk.length;
    this.#escaped = at > chunk.length;
    return at;
  }

  #open(isList: boolean, position: number): void {
    if (this.#depth === LIST_DEPTH && this.#inList && !isList) {
      this.#countTo(position);
      this.#node = { bytes: 0, values: 0 };
    }
    this.#depth += 1;
    if (this.#depth === LIST_DEPTH) this.#inList = isList;
    (this.#node ?? this.rest).values += 1;
  }

  #close(end: number): void {
    this.#depth -= 1;
    if (!this.#node || this.#depth > LIST_DEPTH) return;
    this.#countTo(end);
    this.spans.push({ start: end - this.#node.bytes, end });
    this.#node = undefined;
    if (this.spans.length > MAX_NODES) throw new Refusal(413, `the call has more than ${MAX_NODES} nodes`);
  }

  #countTo(position: number): void {
    const size = this.#node ?? this.rest;
    size.bytes += position - this.#counted;
    this.#counted = position;
    check(size, this.#node ? 'a node' : 'the call, apart from its whole nodes,');
  }
}
