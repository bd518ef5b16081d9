import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { WorkQueue } from '../../src/runtime/queue/WorkQueue.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** Each piece of work takes 10 ms. */
function startQueue(workers: number) {
  const log = [];
  const queue = new WorkQueue(workers, { firstMs: 1000, maxMs: 300_000 }, async (key) => {
    log.push(`+${key}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
    log.push(`-${key}`);
  });
  queue.start();
  return { queue, after: async (ms: number) => (await jest.advanceTimersByTimeAsync(ms), log.join(' ')) };
}

test('equal keys merge, and no more run at once than there are workers', async () => {
  const { queue, after } = startQueue(2);
  for (const key of 'abcabc') queue.add(key);
  expect(await after(100)).toBe('+a +b -a -b +c -c');
});

test('a key that is added while it runs goes again afterwards, once', async () => {
  const { queue, after } = startQueue(2);
  queue.add('a');
  await after(5);
  queue.add('a');
  queue.add('a');
  expect(await after(100)).toBe('+a -a +a -a');
});

test('a key that changes goes ahead of those that were there at the start', async () => {
  const order = [];
  const queue = new WorkQueue(1, { firstMs: 1, maxMs: 1 }, async (key) => void order.push(key));
  for (const key of 'abcd') queue.add(key);
  queue.start();
  for (const key of 'dz') queue.add(key);
  await jest.advanceTimersByTimeAsync(100);
  expect(order.join('')).toBe('adzbc');
});

test('the backoff of a key doubles up to the limit, alone, and starts afresh after a success', () => {
  const { queue } = startQueue(1);
  expect(Array.from({ length: 11 }, () => queue.retry('a') / 1000)).toEqual([
    1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300,
  ]);
  queue.resetBackoff('a');
  expect([queue.retry('a'), queue.retry('b')]).toEqual([1000, 1000]);
});

test('stopping waits for running work and starts no more', async () => {
  const { queue, after } = startQueue(1);
  for (const key of 'ab') queue.add(key);
  queue.addAfter('c', 20);
  await after(5);
  const stopped = queue.stop();
  expect([await after(100), await stopped, jest.getTimerCount()]).toEqual(['+a -a', undefined, 0]);
});
