import { type Command, Option } from 'commander';
import { stringify } from 'yaml';
import { constants } from '../../../../generated/controllers/machines.js';
import type { MachineConfiguration } from '../../../../generated/resources/MachineConfiguration.js';
import { Api } from './Api.js';
import { type Taint, integerFrom, parseLabels, parseTaints } from './arguments.js';
import { type Flags, ageOf, nameOf, print, table } from './output.js';

interface CreateFlags extends Flags {
  kubernetesVersion?: string;
  k8sVersion?: string;
  agentImage?: string;
  nodeLabels?: Record<string, string>;
  taints?: Taint[];
  updateStrategy: string;
  priority: number;
}

function strategyOf({ spec }: MachineConfiguration): string {
  return spec.updateStrategy?.type ?? 'OnDelete';
}

async function create(name: string, flags: CreateFlags): Promise<void> {
  const { kubernetesVersion: version = flags.k8sVersion, nodeLabels, taints, agentImage: image } = flags;
  const template = {
    ...((version ?? nodeLabels ?? taints) && { kubernetes: { version, nodeLabels, registerWithTaints: taints } }),
    ...(image && { agent: { image } }),
  };
  const spec = { template, priority: flags.priority, updateStrategy: { type: flags.updateStrategy } };
  const made = await new Api(flags).create('MachineConfiguration', { metadata: { name }, spec });
  print(made, flags, `${nameOf(made)} created`);
}

async function list(flags: Flags): Promise<void> {
  const all = await new Api(flags).list('MachineConfiguration');
  const rows = all.map((one) => [
    one.metadata.name,
    one.status?.latestVersion,
    strategyOf(one),
    one.spec.priority,
    ageOf(one),
  ]);
  const head = ['NAME', 'LATEST VERSION', 'STRATEGY', 'PRIORITY', 'AGE'];
  print(all, flags, all.length > 0 ? table([head, ...rows]) : 'No MachineConfigurations found');
}

async function show(name: string, flags: Flags): Promise<void> {
  const one = await new Api(flags).get('MachineConfiguration', name);
  const facts = [
    ['Name:', name],
    ['Latest Version:', one.status?.latestVersion],
    ['Current Version:', one.status?.currentVersion],
    ['Update Strategy:', strategyOf(one)],
    ['Priority:', one.spec.priority],
  ];
  print(one, flags, `${table(facts)}\n${stringify({ Template: one.spec.template }).trimEnd()}`);
}

async function versions(name: string, flags: Flags): Promise<void> {
  const all = (await new Api(flags).list('MachineConfigurationVersion'))
    .filter(({ metadata }) => /^(.*)-v[1-9]\d*$/.exec(metadata.name)?.[1] === name)
    .sort((a, b) => a.spec.version - b.spec.version);
  const rows = all.map((one) => {
    const { metadata, spec, status } = one;
    const { kubernetes, agent } = spec.template;
    return [
      metadata.name,
      spec.version,
      status?.deployed ?? false,
      status?.deployedMachines ?? 0,
      kubernetes?.version,
      agent?.image,
      ageOf(one),
    ];
  });
  const head = ['NAME', 'VERSION', 'DEPLOYED', 'MACHINES', 'K8S VERSION', 'AGENT IMAGE', 'AGE'];
  print(all, flags, all.length > 0 ? table([head, ...rows]) : `No MachineConfigurationVersions found for ${name}`);
}

async function assign(name: string, machine: string, flags: Flags & { version?: number }): Promise<void> {
  const [api, { version = null }] = [new Api(flags), flags];
  await api.get('MachineConfiguration', name);
  if (version) await api.get('MachineConfigurationVersion', `${name}-v${version}`);
  const assigned = await api.changeMachine(machine, () => ({
    metadata: { annotations: { [constants.followingKey]: null } },
    spec: { configurationRef: { name, version } },
  }));
  print(
    assigned,
    flags,
    `${nameOf(assigned)} assigned to ${name}, ${version ? `version ${version}` : 'at its newest version'}`,
  );
}

export function addConfigCommands(config: Command): void {
  config
    .command('create <name>')
    .description('Create a MachineConfiguration.')
    .option('--kubernetes-version <version>')
    .addOption(new Option('--k8s-version <version>', 'the older spelling').conflicts('kubernetesVersion'))
    .option('--agent-image <image>')
    .option('--node-labels <k=v,...>', 'may be repeated', parseLabels)
    .option('--taints <k=v:Effect,...>', 'may be repeated', parseTaints)
    .addOption(new Option('--update-strategy <type>').choices(['OnDelete', 'RollingUpdate']).default('OnDelete'))
    .option('--priority <number>', 'among configurations that select one Machine', integerFrom(), 0)
    .action((name: string, _, command: Command) => create(name, command.optsWithGlobals()));
  config
    .command('get [name]')
    .description('List the configurations, or show one.')
    .action((name: string | undefined, _, command: Command) =>
      name === undefined ? list(command.optsWithGlobals()) : show(name, command.optsWithGlobals()),
    );
  config
    .command('versions <name>')
    .description("List a configuration's versions, oldest first.")
    .action((name: string, _, command: Command) => versions(name, command.optsWithGlobals()));
  config
    .command('assign <config> [machine]')
    .description('Pin a Machine to a configuration. It triggers no repave.')
    .option('--version <number>', '(default: the newest)', integerFrom(1))
    .option('--machine <name>', 'the older spelling')
    .action((name: string, machine: string | undefined, { machine: older }: { machine?: string }, command: Command) => {
      const [one, second] = new Set([machine, older].filter((given) => given !== undefined));
      if (one === undefined || second !== undefined) return command.error('error: name one Machine');
      return assign(name, one, command.optsWithGlobals());
    });
}
