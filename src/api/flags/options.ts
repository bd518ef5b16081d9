// The flags that choose a project, a cluster and the controllers.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { PACKAGE_ROOT } from '../../project/loadProject.js';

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
