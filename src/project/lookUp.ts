// Finds the parts of a project by the names that a user gave.
import { clusterControllersOf } from '../table/agent.js';
import { confinedTo } from '../table/analysis/confined.js';
import { GUARD_MODES, type GuardMode, withModes } from '../table/guard.js';
import { type Controller, type Project, type Table, programsOf } from '../table/model.js';
import { suggest } from '../text/suggest.js';
import { UsageError } from './UsageError.js';

export function lookUp<T>(what: string, name: string, known: ReadonlyMap<string, T>): T {
  const found = known.get(name);
  if (found === undefined) throw new UsageError(`unknown ${what} "${name}". ${suggest(name, known.keys())}`);
  return found;
}

export function chosenControllers(project: Project, names: readonly string[] | undefined): Controller[] {
  const known = clusterControllersOf(project);
  if (known.size === 0) throw new Error('schema/ declares no Controller');
  return [...new Set(names ?? known.keys())].map((name) => {
    const { agent } = project.controllers.get(name) ?? {};
    if (agent) throw new UsageError(`${name} is the agent of ${agent.of}, and "interlock agent" runs it`);
    return lookUp('controller', name, known);
  });
}

export function tablesOf(controllers: readonly Controller[]): Map<string, Table> {
  return new Map(controllers.flatMap(({ tables }) => tables.map((table) => [table.name, table])));
}

/** Each of `pairs` is `GUARD=MODE`. */
function inModes(controllers: readonly Controller[], pairs: readonly string[] = []): Controller[] {
  const guards = new Map(controllers.flatMap((it) => it.guards.map((guard) => [guard.name, guard])));
  const modes = pairs.map((pair): [string, GuardMode] => {
    const [name = '', mode = ''] = pair.split(/=(.*)/);
    return [lookUp('guard', name, guards).name, lookUp('mode', mode, new Map(GUARD_MODES.map((it) => [it, it])))];
  });
  return controllers.map((controller) => withModes(controller, Object.fromEntries(modes)));
}

/** As the flags of `run` choose, confine and set them. */
export function chosenToRun(
  project: Project,
  flags: { controllers?: readonly string[]; guards?: readonly string[]; watchNamespaces?: readonly string[] },
): Controller[] {
  const chosen = inModes(chosenControllers(project, flags.controllers), flags.guards);
  return chosen.map((controller) => confinedTo(controller, flags.watchNamespaces));
}

/** The controller that has this name, or that has a table of this name. */
export function controllerOf({ controllers }: Project, name: string): Controller {
  const byName = [...controllers.values()].flatMap((controller) =>
    [controller, ...controller.guards, ...controller.mutations, ...programsOf(controller)].map(
      (named) => [named.name, controller] as const,
    ),
  );
  return lookUp('table', name, new Map(byName));
}
