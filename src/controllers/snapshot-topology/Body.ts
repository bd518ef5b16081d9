/// <reference lib="es2024.arraybuffer" />
import type { IncomingMessage } from 'node:http';
import { MAX_CALL_BYTES, MAX_HELD_BYTES, MIB, Refusal } from './limits.js';
import { NodeFinder, type Span } from './NodeFinder.js';
import { yieldToEventLoop, shouldYield } from './yielding.js';

/** Generous guesses at what a call keeps on the heap once it is parsed. */
const HEAP_BYTES = { call: MIB / 4, byte: 2, value: 80, node: 400 };
/** Growing is a system call. */
const GROWTH_BYTES = MIB;

let heldByAll = 0;

function checkSize(bytes: number): void {
  if (bytes > MAX_CALL_BYTES)
    throw new Refusal(413, `the call is larger than ${MAX_CALL_BYTES / MIB} MiB; set nodeCacheCapable: true`);
}

/** The bytes of one call. Whole nodes are kept only as these, which take a fraction of the memory of their objects. */
export class Body {
  /** Resizable, so that it grows with no copy, and is given back at once and not at some later garbage collection. */
  readonly #memory = new ArrayBuffer(0, { maxByteLength: MAX_CALL_BYTES });
  readonly #finder = new NodeFinder();
  /** Set once all has been read. */
  #bytes: Buffer = Buffer.alloc(0);
  #length: number = 0;
  #held: number = 0;

  async read(request: IncomingMessage, signal: AbortSignal): Promise<void> {
    checkSize(Number(request.headers['content-length'] ?? 0));
    // The connection must outlive a refusal, to carry it.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if (shouldYield()) await yieldToEventLoop(signal);
      const start = this.#length;
      checkSize((this.#length += chunk.length));
      this.#finder.scan(chunk);
      this.#reserve();
      if (this.#length > this.#memory.byteLength)
        this.#memory.resize(Math.min(MAX_CALL_BYTES, this.#length + Math.min(start, GROWTH_BYTES)));
      new Uint8Array(this.#memory, start, chunk.length).set(chunk);
    }
    this.#bytes = Buffer.from(this.#memory, 0, this.#length);
  }

  /** The call as JSON, with the span of each whole node in that node's place. */
  outline(): string {
    const texts: string[] = [];
    let start = 0;
    for (const span of this.#finder.spans) {
      texts.push(this.text({ start, end: span.start }), JSON.stringify(span));
      start = span.end;
    }
    return texts.join('') + this.text({ start, end: this.#length });
  }

  text({ start, end }: Span): string {
    return this.#bytes.toString('utf8', start, end);
  }

  release(): void {
    this.#memory.resize(0);
    heldByAll -= this.#held;
    this.#held = 0;
  }

  /** By what has come, and not by Content-Length, or a caller that sends nothing could shut out the scheduler. */
  #reserve(): void {
    const { rest, spans } = this.#finder;
    const { call, byte, value, node } = HEAP_BYTES;
    const needed = this.#length + call + rest.bytes * byte + rest.values * value + spans.length * node;
    heldByAll += needed - this.#held;
    this.#held = needed;
    if (heldByAll > MAX_HELD_BYTES)
      throw new Refusal(503, `the calls under way need more than ${MAX_HELD_BYTES / MIB} MiB together; try again`);
  }
}
