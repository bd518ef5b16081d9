// From a seed to a verdict: generates a case, runs it, and asks the checker for the same path.
import fc from 'fast-check';
import { stringify } from 'yaml';
import { type Mismatch, findMismatch } from './matching.js';
import { inNamespace, projectOf } from './project.js';
import { Run } from './Run.js';
import { type Schedule, schedules } from './schedules.js';
import type { Server } from './Server.js';
import { tables } from './tables.js';
import { type Observation, changesBetween } from './trace.js';

export type Case = { table: object; schedule: Schedule };
export type Verdict = { trace: Observation[]; difference: string | undefined };

/** Most of a run is waiting for the API server. */
const RUNS_AT_ONCE = 8;

const cases = fc.noBias(fc.record({ table: tables, schedule: schedules }));

function compare(server: Server, given: Case): Promise<Verdict> {
  return server.inNewNamespace(async (namespace) => {
    const { table, schedule } = inNamespace(given, namespace.name);
    const project = projectOf(table, schedule);
    const run = new Run(project, schedule, namespace);
    await run.run();
    const mismatch = findMismatch(project, run.trace);
    return { trace: run.trace, difference: mismatch && report(given.table, run, mismatch) };
  });
}

export function compareSeed(server: Server, seed: number): Promise<Verdict> {
  const [given] = fc.sample(cases, { seed, numRuns: 1 });
  return compare(server, given).catch((error) => ({ trace: [], difference: `The run threw ${error.stack}` }));
}

/** Stops early once `onVerdict` returns true. */
export async function compareSeeds(
  server: Server,
  first: number,
  count: number,
  onVerdict: (seed: number, verdict: Verdict) => boolean,
) {
  let [next, enough] = [first, false];
  const work = async () => {
    while (next < first + count && !enough) {
      const seed = next++;
      const verdict = await compareSeed(server, seed);
      enough = onVerdict(seed, verdict) || enough;
    }
  };
  await Promise.all(Array.from({ length: RUNS_AT_ONCE }, work));
}

/** The difference in the smallest case that fast-check can make of this seed's, within a minute. */
export async function shrink(server: Server, seed: number) {
  let smallest: string | undefined;
  const agrees = async (given: Case) => {
    const { difference } = await compare(server, given);
    smallest = difference ?? smallest;
    return difference === undefined;
  };
  const until = performance.now() + 60_000;
  await fc.check(
    fc.asyncProperty(cases, async (given) => performance.now() > until || agrees(given)),
    { seed, numRuns: 1 },
  );
  return smallest;
}

function report(table: object, { trace, notes }: Run, { at, instead }: Mismatch) {
  const indented = (text: string) => text.replace(/^/gm, '      ');
  const story = trace.slice(0, at + 1).flatMap(({ says, after }, index) => [
    ...(notes[index] ?? []).map((note) => `    (${note})`),
    `${String(index + 1).padStart(2)}. ${says}.`,
    ...changesBetween(trace[index - 1]?.after ?? '', after)
      .filter((line) => line !== '- ')
      .map(indented),
  ]);
  return [
    stringify(table, { aliasDuplicateObjects: false, lineWidth: 0 }),
    ...story,
    `The checker has no path with step ${at + 1}. ${instead.length > 0 ? 'Its controller can make these changes there:' : 'Its controller changes nothing there.'}`,
    instead.map(indented).join('\n    or\n'),
  ].join('\n');
}
