import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { PACKAGE_ROOT } from '../project/loadProject.js';
import { clusterControllersOf } from '../table/agent.js';
import type { Controller, Project } from '../table/model.js';
import { suggest } from '../text/suggest.js';

/** The command line is wrong: exit status 2. */
export class UsageError extends Error {}

function nearestProject(folder: string): string | undefined {
  if (existsSync(join(folder, 'schema')) && existsSync(join(folder, 'cdk8s.yaml'))) return folder;
  return dirname(folder) === folder ? undefined : nearestProject(dirname(folder));
}

export function projectOption(otherwise: 'Interlock itself' | 'the current folder' = 'Interlock itself'): Option {
  return new Option('--project <dir>', 'the folder that holds schema/')
    .default(
      nearestProject(process.cwd()) ?? (otherwise === 'Interlock itself' ? PACKAGE_ROOT : process.cwd()),
      `the nearest folder that has schema/ and cdk8s.yaml, or else ${otherwise}`,
    )
    .argParser((dir) => resolve(dir));
}

export function kubeconfigOption(description: string = '(default: $KUBECONFIG or ~/.kube/config)'): Option {
  return new Option('--kubeconfig <file>', description);
}

export function contextOption(): Option {
  return new Option('--context <name>', 'of the kubeconfig (default: its current-context)');
}

export type Format = 'text' | 'json';

export function formatOption(): Option {
  return new Option('--format <format>', 'json is for tools').choices(['text', 'json']).default('text');
}

export function overlayOption(): Option {
  return new Option(
    '--overlay <dir>',
    'try a variant: each file here stands in for the one at the same path under schema/',
  );
}

export function controllersOption(): Option {
  return new Option('--controllers <a,b>', 'the controllers to run (default: all)').argParser(commaList);
}

export function commaList(text: string): string[] {
  const items = text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
  if (items.length === 0) throw new InvalidArgumentError('Name at least one.');
  return items;
}

/** For an option that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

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

/** Aborts on the first SIGINT or SIGTERM. Later ones are ignored, as npm passes on the terminal's own. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(name, () => stop.abort());
  return stop.signal;
}
