// Keeps the process's memory close to what its caches need.
import { Session } from 'node:inspector/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { type Clock, sleep, systemClock } from '../kube/Clock.js';
import { messageOf } from '../text/messageOf.js';
import type { Logger } from './observability/log.js';

const LOOK_EVERY_MS = 500;
/** The process is idle while its thread works for less than this share of the time. */
const IDLE_SHARE = 0.03;
const WORTH_RELEASING_BYTES = 16_000_000;
/** A collection stops the thread. The wait after one is this many times as long as it took. */
const WAIT_PER_PAUSE = 200;

export interface Heap {
  /** What it holds of the machine's memory. */
  bytes: () => number;
  /** How long the thread has worked so far. */
  busyMs: () => number;
  /** Collects all garbage, and hands the free pages back. */
  release: () => Promise<void>;
}

export const v8Heap: Heap = {
  bytes: () => getHeapStatistics().total_physical_size,
  busyMs: () => performance.eventLoopUtilization().active,
  // Unlike `gc()`, this also compacts the heap and shrinks the young generation. The session opens no port.
  release: async () => {
    const session = new Session();
    session.connect();
    await session.post('HeapProfiler.collectGarbage');
    // V8 still holds the session's lock while it answers.
    await nextTurn();
    session.disconnect();
  },
};

/** Like Go's GOGC. Left to itself, V8 lets garbage grow to three times the size of the caches. */
export function boundHeapGrowth(): void {
  if (!process.execArgv.some((flag) => /^--heap[-_]growing[-_]percent/.test(flag)))
    setFlagsFromString('--heap-growing-percent=30');
}

/** V8 collects only while a program allocates, so an idle controller would keep the garbage of its last burst of work. */
export async function releaseMemoryWhenIdle(
  signal: AbortSignal,
  heap: Heap = v8Heap,
  clock: Clock = systemClock,
): Promise<void> {
  let leastBytes = 0;
  for (let busyMs = heap.busyMs(); await sleep(clock, LOOK_EVERY_MS, signal); busyMs = heap.busyMs()) {
    leastBytes = Math.min(leastBytes, heap.bytes());
    const isIdle = heap.busyMs() - busyMs < LOOK_EVERY_MS * IDLE_SHARE;
    if (!isIdle || heap.bytes() - leastBytes < WORTH_RELEASING_BYTES) continue;
    const began = clock.monotonic();
    await heap.release();
    leastBytes = heap.bytes();
    await sleep(clock, (clock.monotonic() - began) * WAIT_PER_PAUSE, signal);
  }
}

/** For the calling thread, until the signal. */
export function keepMemoryLow(log: Logger, signal: AbortSignal = new AbortController().signal): void {
  releaseMemoryWhenIdle(signal).catch((error: unknown) =>
    log.warn({ error: messageOf(error) }, 'cannot hand memory back; going on without'),
  );
}
