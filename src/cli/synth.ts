import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { stringify } from 'yaml';
import { loadProject } from '../project/loadProject.js';
import { schedulerConfigurationOf } from '../synth/scheduler.js';
import { loadInstallation } from '../synth/loadInstallation.js';
import { projectOption } from '../api/flags/options.js';
import { configOption } from './options.js';

export function addSynth(program: Command): void {
  program
    .command('synth')
    .description('Write the manifests to dist/manifests/. This is the app that "npx cdk8s synth" runs.')
    .addOption(configOption())
    .addOption(projectOption())
    .action(async ({ project: root, config }: { project: string; config?: string }) => {
      const project = loadProject(root);
      const { createApp } = await import('../synth/createApp.js');
      const installation = loadInstallation(project, root, config);
      const outdir = process.env.CDK8S_OUTDIR ?? join(root, 'dist', 'manifests');
      createApp(project, installation, outdir).synth();
      // It is no object of the API, so it goes where `kubectl apply -f` does not look.
      const file = join(outdir, 'scheduler', 'kube-scheduler.yaml');
      const scheduler = schedulerConfigurationOf(installation);
      if (!scheduler) return rmSync(file, { force: true });
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, stringify(scheduler));
    });
}
