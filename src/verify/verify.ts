import { asInExample } from '../table/agent.js';
import { type Controller, type Project, type Row, programsOf } from '../table/model.js';
import { formatPosition } from '../source/problem.js';
import type { Bounds, Move, Scenario } from '../table/verification.js';
import { UnexpectedGuard } from './models/Guards.js';
import type { Model } from './models/Model.js';
import { type Finding, Search, type SearchOptions } from './search/Search.js';
import { Simulation } from './models/Simulation.js';
import { StateSpace } from './search/StateSpace.js';

export interface VerifyOptions {
  /** Default: all of the controller's. */
  scenarios?: readonly Scenario[] | undefined;
  /** In place of each scenario's own. */
  bounds?: Partial<Bounds> | undefined;
  maxStates?: number | undefined;
  firstOnly?: boolean | undefined;
  onProgress?: ((scenario: string, states: number) => void) | undefined;
  onResult?: ((result: ScenarioResult) => void) | undefined;
}

export interface ScenarioResult {
  scenario: string;
  bounds: Bounds;
  waives: Scenario['waives'];
  tables: Scenario['tables'];
  states: number;
  findings: Finding[];
}

export interface Report {
  controller: string;
  scenarios: ScenarioResult[];
  /** Undefined unless every scenario was searched to its end with its own bounds. */
  unreached: Finding[] | undefined;
  passed: boolean;
}

export const DEFAULT_MAX_STATES = 1_500_000;

/** What a pass takes for granted. */
export const ASSUMPTIONS: readonly string[] = [
  'The models are true to the real effects, and others make only the moves that a scenario lists.',
  'A call lands within its settle time or never. A write to the API server lands at once or never.',
  'Nothing happens between the verdict of a guard and the storing of what it admitted.',
  'One controller process acts at a time.',
  'A step that stays possible is taken in the end, and so is the way out of a loop that has one.',
];

/** Searches the scenarios of one controller, with all its tables, guards and sweeps together. */
export function verify(project: Project, controller: Controller, model: Model, options: VerifyOptions = {}): Report {
  const { verification } = controller;
  if (!verification)
    throw new Error(
      `${controller.name} has nothing to verify against. Add a Verification document to schema/${controller.name}/.`,
    );
  const { maxStates = DEFAULT_MAX_STATES, firstOnly } = options;
  const running = asInExample(controller);
  const reached = new Set<Row | Move>();
  const scenarios: ScenarioResult[] = [];
  for (const scenario of options.scenarios ?? verification.scenarios) {
    const bounds = { ...scenario.bounds, ...options.bounds };
    const simulate = (guards: string[]): Simulation =>
      new Simulation(project, running, verification, scenario, model, guards);
    const onProgress = (states: number): void => options.onProgress?.(scenario.name, states);
    const { simulation, ...found } = search(simulate, { bounds, maxStates, firstOnly, onProgress });
    const result = {
      scenario: scenario.name,
      bounds,
      waives: scenario.waives,
      tables: scenario.tables,
      ...found,
    };
    for (const one of [...simulation.reached, ...simulation.made]) reached.add(one);
    scenarios.push(result);
    options.onResult?.(result);
    if (firstOnly && result.findings.length > 0) break;
  }
  const findings = scenarios.flatMap((result) => result.findings);
  const stopped = findings.some(({ kind }) => firstOnly || kind === 'cut-off');
  const whole = !options.scenarios && Object.keys(options.bounds ?? {}).length === 0 && !stopped;
  const unreached = whole
    ? [...unreachedRows(controller, reached), ...deadMoves(verification.scenarios, reached)]
    : undefined;
  return { controller: controller.name, scenarios, unreached, passed: findings.length === 0 && !unreached?.length };
}

/** A follower's past multiplies the states, so it is kept only for the guards that turn out to be asked. */
function search(
  simulate: (expectedGuards: string[]) => Simulation,
  options: SearchOptions,
): Pick<ScenarioResult, 'states' | 'findings'> & { simulation: Simulation } {
  for (const guards: string[] = []; ;) {
    const simulation = simulate(guards);
    try {
      return { simulation, ...new Search(new StateSpace(simulation), options).run() };
    } catch (error) {
      if (!(error instanceof UnexpectedGuard)) throw error;
      guards.push(error.guard);
    }
  }
}

function unreachedRows(controller: Controller, reached: ReadonlySet<Row | Move>): Finding[] {
  // A row of a fragment is one row, whichever table reaches it.
  const places = new Set([...reached].map(({ position }) => formatPosition(position)));
  // Most rows of a procedure answer bad input, which no scenario need hold.
  return programsOf({ ...controller, procedures: [] }).flatMap((program) =>
    program.rows
      .filter((row) => !places.has(formatPosition(row.position)) && row.action.type !== 'impossible')
      .map(({ name, position }): Finding => {
        const message = `No scenario reaches the row ${name} of ${program.name}. Add a move that leads there, or make the row impossible`;
        return { kind: 'unreached', name, position, message, story: [] };
      }),
  );
}

function deadMoves(scenarios: readonly Scenario[], made: ReadonlySet<Row | Move>): Finding[] {
  return [...new Set(scenarios.flatMap(({ moves }) => moves))]
    .filter((move) => !made.has(move))
    .map(({ name, position }): Finding => {
      const message = `The move ${name} never happens: its "when" stays false, it changes nothing, or the API server refuses it`;
      return { kind: 'unreached', name, position, message, story: [] };
    });
}
