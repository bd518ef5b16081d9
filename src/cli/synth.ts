import { join } from 'node:path';
import type { Command } from 'commander';
import { loadProject } from '../runtime/loadProject.js';
import { configOption, loadInstallation } from './installation.js';
import { projectOption } from './options.js';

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
      createApp(project, installation, process.env.CDK8S_OUTDIR ?? join(root, 'dist', 'manifests')).synth();
    });
}
