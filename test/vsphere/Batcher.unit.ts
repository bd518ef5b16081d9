import { afterEach, expect, jest, test } from '@jest/globals';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Batcher } from '../../src/vsphere/Batcher.js';

const { signal } = new AbortController();
afterEach(() => void jest.useRealTimers());

/** Its server answers with the key and the number of the request. It refuses `bad`, and never answers `hangs`. */
function batcher() {
  const requests = [];
  const subject = new Batcher(async (keys, limit) => {
    limit.throwIfAborted();
    const number = requests.push(keys);
    if (keys.includes('bad')) throw new Error('refused');
    if (keys.includes('hangs')) await once(limit, 'abort').then(() => limit.throwIfAborted());
    return new Map(keys.map((key) => [key, `${key}${number}`]));
  });
  const ask = (key, limit = signal) => subject.ask(key, limit).catch(({ message }) => message);
  return { requests, ask };
}

test('a lone caller is sent at once, also after a busy spell', async () => {
  const { requests, ask } = batcher();
  await Promise.all(['a', 'b', 'c'].map((key) => ask(key)));
  await ask('d');
  void ask('e');
  expect(requests).toEqual([['a'], ['b', 'c'], ['d'], ['e']]);
});

test('a key that is asked for again never gets the answer of a request that was already sent', async () => {
  const { ask } = batcher();
  expect(await Promise.all([ask('a'), ask('a')])).toEqual(['a1', 'a2']);
});

test('a request that hangs holds up no later one', async () => {
  const { ask } = batcher();
  void ask('hangs');
  expect(await ask('a')).toBe('a2');
});

test('nobody joins a shared request that has been sent, and if it hangs its callers ask alone', async () => {
  jest.useFakeTimers();
  const { requests, ask } = batcher();
  const [, , held] = ['first', 'hangs', 'a'].map((key) => ask(key));
  while (requests.length < 2) await Promise.all([sleep(5), jest.advanceTimersByTimeAsync(5)]);
  const later = ask('a');
  while (requests.length < 3) await Promise.all([sleep(5), jest.advanceTimersByTimeAsync(5)]);
  expect(await later).toBe('a3');
  await jest.advanceTimersByTimeAsync(10_000);
  expect(await held).toBe('a5');
});

test("one caller's fault or deadline fails no other", async () => {
  const { ask } = batcher();
  expect(await Promise.all([ask('a'), ask('bad'), ask('b')])).toEqual(['a1', 'refused', 'b4']);
  const [, answer] = await Promise.all([ask('c', AbortSignal.abort(new Error('too late'))), ask('d')]);
  expect(answer).toBe('d5');
});

test('a request has at most 50 keys', async () => {
  const { requests, ask } = batcher();
  await Promise.all(Array.from({ length: 112 }, (_, at) => ask(`${at}`)));
  expect(requests.map(({ length }) => length)).toEqual([1, 50, 50, 11]);
});
