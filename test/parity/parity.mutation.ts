import { afterAll, afterEach, beforeAll, expect, jest, test } from '@jest/globals';
import { compareSeed, compareSeeds } from './compare.js';
import { DIFFERENCES } from './differences.js';
import { Server } from './Server.js';

const SEEDS_TO_SEARCH = 3000;

const server = new Server();
beforeAll(() => server.start());
afterEach(() => void jest.restoreAllMocks());
afterAll(() => server.stop());

async function findSeedThatDiffers() {
  let found: number | undefined;
  await compareSeeds(server, 1, SEEDS_TO_SEARCH, (seed, { difference }) => {
    if (difference) found ??= seed;
    return found !== undefined;
  });
  return found;
}

test.each(DIFFERENCES)(
  'the comparison fails if $name',
  async ({ seed, putBack }) => {
    expect((await compareSeed(server, seed)).difference).toBeUndefined();
    putBack();
    const { difference } = await compareSeed(server, seed);
    if (!difference)
      throw new Error(`Seed ${seed} does not show it. Try ${(await findSeedThatDiffers()) ?? 'more seeds'}.`);
    expect(difference).toContain('The checker has no path');
  },
  SEEDS_TO_SEARCH * 1000,
);
