import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { ApiError } from '../../src/kube/ApiError.js';
import { Cache } from '../../src/kube/Cache.js';
import { sleep } from '../../src/kube/Clock.js';
import { PausedClock } from '../support/PausedClock.js';

let stop: AbortController;
beforeEach(() => (stop = new AbortController()));
afterEach(() => stop.abort());

/** A cache over a stand-in client, whose watches fail with these codes, each after the delay, and then work. */
function cacheWith(codes: number[], delayMs = 0) {
  const clock = new PausedClock();
  const failures: number[] = [];
  const seen = { lists: 0, working: false };
  const client = {
    list: async () => ((seen.lists += 1), { items: [], version: '1' }),
    watch: async (_resource, _from, { signal }, _onEvent, onAccepted) => {
      const code = codes.shift();
      if (code !== undefined) throw (await sleep(clock, delayMs), new ApiError(code, '', 'as planned'));
      onAccepted();
      seen.working = true;
      await new Promise((resolve) => signal.addEventListener('abort', resolve));
    },
  };
  const onStatus = () => cache.failure && failures.at(-1) !== cache.failure.code && failures.push(cache.failure.code);
  const cache = new Cache(client, { resource: {}, onChange: jest.fn(), onError: jest.fn(), onStatus, clock });
  void cache.run(stop.signal);
  return { cache, clock, failures, seen };
}

test.each([
  ['one refusal fails it', [403], 0, [403]],
  ['three errors in a row fail it', [502, 0, 502], 0, [502]],
  ['so do three that are slow to come', [502, 502, 502], 1200, [502]],
  ['two errors do not', [502, 429], 0, []],
  ['nor does one expired token', [401], 0, []],
])('of a cache whose watch goes wrong: %s, and it recovers from a new list', async (_, codes, delayMs, expected) => {
  const { cache, clock, failures, seen } = cacheWith([...codes], delayMs);
  await clock.advance(10_000);
  expect([seen.working, cache.failure]).toEqual([true, undefined]);
  expect([failures, seen.lists]).toEqual([expected, 1 + expected.length]);
});
