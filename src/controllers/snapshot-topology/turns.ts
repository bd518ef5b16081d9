// Calls take turns at what they share with the rest of the process: the event loop, and the API server's connection.
import { setImmediate as nextIteration } from 'node:timers/promises';
import { MAX_READS_AT_ONCE } from './limits.js';

const TURN_MS = 10;

let turnEnds = 0;
let lastInLine: Promise<unknown> = Promise.resolve();

export function turnIsOver(): boolean {
  return performance.now() > turnEnds;
}

/** One caller goes on in each iteration of the event loop, so a probe waits for one turn however many calls there are. */
export async function nextTurn(signal: AbortSignal): Promise<void> {
  await (lastInLine = lastInLine.then(() => nextIteration()));
  signal.throwIfAborted();
  turnEnds = performance.now() + TURN_MS;
}

export async function mapInTurns<T, R>(items: readonly T[], signal: AbortSignal, map: (item: T) => R): Promise<R[]> {
  const results: R[] = [];
  for (const item of items) {
    if (turnIsOver()) await nextTurn(signal);
    results.push(map(item));
  }
  return results;
}

let reading = 0;
const waitingToRead: (() => void)[] = [];

export async function readInTurn<T>(read: () => Promise<T>): Promise<T> {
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
