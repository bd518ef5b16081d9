import { expect, test } from '@jest/globals';
import { sleep } from '../../src/kube/Clock.js';
import { WorkQueue } from '../../src/runtime/queue/WorkQueue.js';
import { PausedClock } from '../support/PausedClock.js';

/** Each piece of work takes 10 ms. */
function startQueue(workers: number) {
  const [log, clock] = [[], new PausedClock()];
  const queue = new WorkQueue(
    workers,
    { firstMs: 1000, maxMs: 300_000 },
    async (key) => {
      log.push(`+${key}`);
      await sleep(clock, 10);
      log.push(`-${key}`);
    },
    clock,
  );
  queue.start();
  return { queue, clock, after: async (ms: number) => (await clock.advance(ms), log.join(' ')) };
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
  await new PausedClock().advance();
  expect(order.join('')).toBe('adzbc');
});

test('keys that keep coming back do not starve those that were there at the start', async () => {
  const order = [];
  const queue = new WorkQueue(1, { firstMs: 1, maxMs: 1 }, async (key) => {
    if (order.push(key) < 12 && key === 'x') queue.add(key);
  });
  for (const key of 'xab') queue.add(key);
  queue.start();
  await new PausedClock().advance();
  expect(order.join('')).toBe('xxxxaxxxbxxx');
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
  const { queue, clock, after } = startQueue(1);
  for (const key of 'ab') queue.add(key);
  queue.addAfter('c', 20);
  await after(5);
  const stopped = queue.stop();
  expect([await after(100), await stopped, clock.pending.length]).toEqual(['+a -a', undefined, 0]);
});
