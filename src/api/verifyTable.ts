import { resolve } from 'node:path';
import { loadModel } from '../project/loadControllers.js';
import { lookUp, controllerOf } from '../project/lookUp.js';
import { loadProject } from '../project/loadProject.js';
import { formatFinding } from '../verify/report/report.js';
import { verify } from '../verify/verify.js';

export interface VerifyTableOptions {
  /** Default: all. */
  scenario?: string;
  /** In place of each scenario's own bounds. */
  bounds?: { faults?: number; edits?: number };
  /** The folder that holds `schema/`. Default: the current one. */
  project?: string;
}

/** `interlock verify` for a table or a controller. Gives each finding with its story, so none is a pass. */
export async function verifyTable(
  name: string,
  { scenario, bounds, project: dir = '.' }: VerifyTableOptions = {},
): Promise<string[]> {
  const root = resolve(dir);
  const project = loadProject(root);
  const controller = controllerOf(project, name);
  const known = new Map(controller.verification?.scenarios.map((it) => [it.name, it]));
  const scenarios = scenario === undefined ? undefined : [lookUp('scenario', scenario, known)];
  const report = verify(project, controller, await loadModel(root, controller), { scenarios, bounds });
  return [...report.scenarios.flatMap(({ findings }) => findings), ...(report.unreached ?? [])].map(formatFinding);
}
