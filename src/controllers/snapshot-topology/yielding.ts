// Keeps a large call from holding up the rest of the process, on the event loop and on the connection to the API server.
import { setImmediate as nextIteration } from 'node:timers/promises';
import { MAX_READS_AT_ONCE } from './limits.js';

const TIME_SLICE_MS = 10;

let sliceEnds = 0;
let lastInLine: Promise<unknown> = Promise.resolve();

export function shouldYield(): boolean {
  return performance.now() > sliceEnds;
}

/** One caller goes on in each iteration of the event loop, so a probe waits for one time slice however many calls there are. */
export async function yieldToEventLoop(signal: AbortSignal): Promise<void> {
  await (lastInLine = lastInLine.then(() => nextIteration()));
  signal.throwIfAborted();
  sliceEnds = performance.now() + TIME_SLICE_MS;
}

export async function mapYielding<T, R>(items: readonly T[], signal: AbortSignal, map: (item: T) => R): Promise<R[]> {
  const results: R[] = [];
  for (const item of items) {
    if (shouldYield()) await yieldToEventLoop(signal);
    results.push(map(item));
  }
  return results;
}

let reading = 0;
const waitingToRead: (() => void)[] = [];

export async function readWhenAllowed<T>(read: () => Promise<T>): Promise<T> {
  if (reading < MAX_READS_AT_ONCE) reading += 1;
  else await new Promise<void>((resolve) => waitingToRead.push(resolve));
  try {
    return await read();
  } finally {
    const next = waitingToRead.shift();
    if (next) next();
    else reading -= 1;
  }
}
