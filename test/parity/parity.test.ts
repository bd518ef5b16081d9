import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { compareSeed, compareSeeds, shrink } from './compare.js';
import { DIFFERENCES } from './differences.js';
import { Server } from './Server.js';

const FIRST_SEED = Number(process.env.PARITY_SEED ?? 1);
const RUNS = Number(process.env.PARITY_RUNS ?? 60);
const STALE_DEADLINE_SEED = 2263;
const MAX_REPORTS = 3;

const server = new Server();
beforeAll(() => server.start());
afterAll(() => server.stop());

test(
  'every run of the runtime on a real API server is a path in the graph of the checker',
  async () => {
    const reports: string[] = [];
    let compared = 0;
    await compareSeeds(server, FIRST_SEED, RUNS, (seed, { difference }) => {
      compared += 1;
      if (difference) reports.push(`Repeat and shrink it with PARITY_SEED=${seed} PARITY_RUNS=1.\n\n${difference}`);
      return reports.length >= MAX_REPORTS;
    });
    if (reports.length > 0) throw new Error(RUNS === 1 ? await shrink(server, FIRST_SEED) : reports.join('\n\n'));
    expect(compared).toBe(RUNS);
  },
  300_000 + RUNS * 3000,
);

test.each(DIFFERENCES)('so is the run that would differ if $name', async ({ seed }) => {
  expect((await compareSeed(server, seed)).difference).toBeUndefined();
});

test('so is a run in which a deadline passes on a stale cache', async () => {
  expect((await compareSeed(server, STALE_DEADLINE_SEED)).difference).toBeUndefined();
});
