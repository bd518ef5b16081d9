import type { Command } from 'commander';
import { generateLazily } from '../codegen/generateLazily.js';
import { ensureBuilt } from '../project/build.js';
import { PACKAGE_ROOT, loadProject } from '../project/loadProject.js';
import { UsageError } from '../project/UsageError.js';
import { projectOption } from '../api/flags/options.js';

export function addBuild(program: Command): void {
  program
    .command('build')
    .description(
      'Write generated/ and compile the code to dist/lib/, if a source has changed. "dev" and "verify" do so too.',
    )
    .addOption(projectOption())
    .action(async ({ project }: { project: string }) => {
      if (project === PACKAGE_ROOT)
        throw new UsageError('this builds a project of your own. Run it in one, or pass --project.');
      loadProject(project);
      await ensureBuilt(project, generateLazily);
    });
}
