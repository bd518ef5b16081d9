import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { PACKAGE_ROOT } from '../runtime/loadProject.js';
import { clusterControllersOf } from '../table/agent.js';
import type { Controller, Project } from '../table/model.js';
import { suggest } from '../table/suggest.js';

/** The command line is wrong: exit status 2. */
export class UsageError extends Error {}

export function projectOption(): Option {
  const here = existsSync('schema') && existsSync('cdk8s.yaml');
  return new Option('--project <dir>', 'the folder that holds schema/')
    .default(
      here ? process.cwd() : PACKAGE_ROOT,
      'the current folder if it has schema/ and cdk8s.yaml, or else Interlock itself',
    )
    .argParser((dir) => resolve(dir));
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

function commaList(text: string): string[] {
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
