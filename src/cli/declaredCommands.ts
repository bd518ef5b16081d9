import type { Command } from 'commander';
import type { KubeconfigFlags } from '../kube/config/kubeconfig.js';
import { KubeClient } from '../kube/KubeClient.js';
import { loadProject } from '../project/loadProject.js';
import type { JsonObject } from '../object/json.js';
import type { Controller, Procedure, Project } from '../table/model.js';
import type { LoadedController } from '../runtime/RunningController.js';
import type { ConfigurationFlags } from '../project/configuration.js';
import { addConfigurationFlags } from '../api/flags/configuration.js';
import { loadControllers } from '../project/loadControllers.js';
import { contextOption, kubeconfigOption, projectOption } from '../api/flags/options.js';
import { withDevFlags } from './withDevFlags.js';
import { type Format, formatOption } from './options.js';

interface Flags extends ConfigurationFlags, KubeconfigFlags {
  project: string;
  format: Format;
}

/** Adds the commands that the procedures of the project in `root` declare. */
export function addDeclaredCommands(program: Command, root: string): void {
  const project = loadProject(root);
  for (const controller of project.controllers.values()) {
    for (const procedure of controller.procedures) {
      const { command, description = '', input } = procedure;
      if (!command) continue;
      const added = addConfigurationFlags(program.command(command.name).description(description))
        .addOption(kubeconfigOption())
        .addOption(contextOption())
        .addOption(formatOption())
        .addOption(projectOption());
      for (const name of command.arguments) added.argument(`<${name}>`, input.properties?.[name]?.description);
      added.action(() => {
        const given = Object.fromEntries(command.arguments.map((name, index) => [name, added.args[index]]));
        return runCommand(project, controller, procedure, given, added.opts<Flags>());
      });
    }
  }
}

async function runCommand(
  project: Project,
  controller: Controller,
  procedure: Procedure,
  input: JsonObject,
  flags: Flags,
): Promise<void> {
  const { callOnce } = await import('../runtime/callOnce.js');
  const [loaded] = await loadControllers(project, [controller], withDevFlags(flags));
  const client = await KubeClient.fromKubeconfig(flags.kubeconfig, { context: flags.context });
  try {
    const { output, printed } = await callOnce(loaded as LoadedController, procedure, input, client);
    console.log(flags.format === 'json' ? JSON.stringify(output, null, 2) : printed());
  } finally {
    client.close();
  }
}
