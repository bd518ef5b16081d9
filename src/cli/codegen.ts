import { watch } from 'node:fs';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { generateLazily } from '../codegen/generateLazily.js';
import { stalePaths, writeFolder } from '../project/outputFolder.js';
import { loadProject } from '../project/loadProject.js';
import { messageOf } from '../text/messageOf.js';
import { projectOption } from '../api/flags/options.js';
import { stopSignal } from './stopSignal.js';

/** An editor's save is often several events. */
const QUIET_MS = 100;

export function addCodegen(program: Command): void {
  program
    .command('codegen')
    .description(
      'Write generated/ from schema/: resource types, effect interfaces, the registry, and a page for each table.',
    )
    .addOption(new Option('--check', 'write nothing, and exit 1 if generated/ is stale').conflicts('watch'))
    .option('--watch', 'write again whenever schema/ changes')
    .addOption(projectOption())
    .action(({ project, check, watch }: { project: string; check?: true; watch?: true }) =>
      watch ? keepGenerating(project) : generateOnce(project, check === true),
    );
}

async function generateOnce(root: string, check: boolean): Promise<void> {
  const project = loadProject(root);
  const stale = (check ? stalePaths : writeFolder)(join(root, 'generated'), await generateLazily(project)).map(
    (path) => `generated/${path}`,
  );
  if (check && stale.length > 0) throw new Error(`stale: ${stale.join(', ')}. Run "interlock codegen".`);
  console.log(stale.length > 0 ? `Updated ${stale.join(', ')}.` : 'generated/ is up to date.');
}

async function keepGenerating(root: string): Promise<void> {
  const attempt = (): Promise<void> =>
    generateOnce(root, false).catch((error: unknown) => console.error(messageOf(error)));
  let timer: NodeJS.Timeout | undefined;
  // Watching starts first, so that no save falls between the first run and the watch.
  watch(join(root, 'schema'), { recursive: true, signal: stopSignal() }, () => {
    clearTimeout(timer);
    timer = setTimeout(() => void (latest = latest.then(attempt)), QUIET_MS);
  });
  let latest = attempt();
  await latest;
}
