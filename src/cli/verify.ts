import { type Command, InvalidArgumentError } from 'commander';
import { generateLazily } from '../codegen/generateLazily.js';
import { controllerOf, lookUp } from '../project/lookUp.js';
import { ensureBuilt } from '../project/build.js';
import { loadProject } from '../project/loadProject.js';
import type { Controller } from '../table/model.js';
import type { Report, ScenarioResult } from '../verify/verify.js';
import { loadModel } from '../project/loadControllers.js';
import { projectOption } from '../api/flags/options.js';
import { type Format, formatOption, overlayOption } from './options.js';

interface VerifyFlags {
  project: string;
  overlay?: string;
  format: Format;
  scenario?: string;
  faults?: number;
  edits?: number;
  maxStates?: number;
}

const PROGRESS_EVERY_MS = { terminal: 250, log: 5000 };

function parseCount(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function addVerify(program: Command): void {
  program
    .command('verify')
    .description(
      'Search for a crash, lost reply, stale read or concurrent edit that breaks a table. Exits 1 on a finding.',
    )
    .argument(
      '[table]',
      "a table or a controller; all of that controller's tables, guards and sweeps run together (default: all)",
    )
    .option('--scenario <name>', 'only this scenario')
    .option('--faults <count>', "in place of each scenario's bound", parseCount)
    .option('--edits <count>', "in place of each scenario's bound", parseCount)
    .option('--max-states <count>', 'cut a scenario off here, which is a failure (default: 1500000)', parseCount)
    .addOption(formatOption())
    .addOption(overlayOption())
    .addOption(projectOption())
    .action(verifyAll);
}

function progressPrinter(): { show: (scenario: string, states: number) => void; clear: () => void } {
  const { isTTY } = process.stderr;
  let last = performance.now();
  return {
    show: (scenario, states) => {
      if (performance.now() - last < PROGRESS_EVERY_MS[isTTY ? 'terminal' : 'log']) return;
      last = performance.now();
      process.stderr.write(`${scenario}: ${states.toLocaleString('en-US')} states so far${isTTY ? '\r' : '\n'}`);
    },
    clear: () => void (isTTY && process.stderr.write('\x1b[K')),
  };
}

async function verifyAll(table: string | undefined, flags: VerifyFlags): Promise<void> {
  const project = loadProject(flags.project, flags.overlay);
  const scenariosOf = ({
    verification,
  }: Controller): [string, NonNullable<typeof verification>['scenarios'][number]][] =>
    verification?.scenarios.map((scenario) => [scenario.name, scenario]) ?? [];
  const chosen = table === undefined ? [...project.controllers.values()] : [controllerOf(project, table)];
  if (chosen.length === 0) throw new Error('schema/ declares no Controller');
  await ensureBuilt(flags.project, generateLazily);
  if (flags.scenario) lookUp('scenario', flags.scenario, new Map(chosen.flatMap(scenariosOf)));
  const { ASSUMPTIONS, verify } = await import('../verify/verify.js');
  const { formatEnding, formatResult } = await import('../verify/report/report.js');
  const print = (text: string): void => void (flags.format === 'text' && console.log(text));
  const progress = progressPrinter();
  const bounds = Object.fromEntries(
    (['faults', 'edits'] as const).flatMap((key) => (flags[key] === undefined ? [] : [[key, flags[key]]])),
  );
  const reports: Report[] = [];
  for (const controller of chosen) {
    const scenarios = flags.scenario
      ? controller.verification?.scenarios.filter(({ name }) => name === flags.scenario)
      : undefined;
    if (flags.scenario && !scenarios?.length) continue;
    const model = await loadModel(flags.project, controller);
    const told = new Set<string>();
    const onResult = (result: ScenarioResult): void => {
      progress.clear();
      print(formatResult(result, told));
    };
    reports.push(
      verify(project, controller, model, {
        scenarios,
        bounds,
        maxStates: flags.maxStates,
        onProgress: progress.show,
        onResult,
      }),
    );
    print(formatEnding(reports.at(-1) as Report));
  }
  if (flags.format === 'json') console.log(JSON.stringify({ assumptions: ASSUMPTIONS, reports }, null, 2));
  if (!reports.every(({ passed }) => passed)) process.exitCode = 1;
}
