import { type Command, Option } from 'commander';
import { runFlagsFor } from '../dev/workspace.js';
import type { KubeconfigFlags } from '../kube/config/kubeconfig.js';
import { importBuilt, loadRegistry } from '../project/loadProject.js';
import type { LoadedController } from '../runtime/RunningController.js';
import type { Controller, Project, SettingValue, Settings } from '../table/model.js';
import { messageOf } from '../text/messageOf.js';
import { parseSetting } from '../table/settings.js';
import type { Model } from '../verify/models/Model.js';
import { withFakes } from './fakeEffects.js';
import { UsageError, collect, commaList, lookUp } from './options.js';

export interface ConfigurationFlags {
  featureGates?: string[];
  set?: string[];
  fake?: string[];
  fakeDir?: string | undefined;
}

export const FAKE_DIR = '.interlock/fakes';

export function fakeOption(): Option {
  return new Option(
    '--fake <a,b>',
    'the Effects that their models are to play, in place of the outside system',
  ).argParser(commaList);
}

export function setOption(): Option {
  return new Option('--set <controller.setting=value>', 'change a setting; may be repeated').argParser(collect);
}

export function addConfigurationFlags(command: Command): Command {
  return command
    .option('--feature-gates <Gate=true,...>', 'fix the value of feature gates', collect)
    .addOption(setOption());
}

/** Against a cluster of `interlock dev`, the flags that its controller runs with come first. */
export function withDevFlags<TFlags extends ConfigurationFlags & KubeconfigFlags>(given: TFlags): TFlags {
  const dev = runFlagsFor(given);
  return {
    ...given,
    fake: dev('--fake').flatMap(commaList),
    fakeDir: dev('--fake-dir')[0],
    set: [...dev('--set'), ...(given.set ?? [])],
    featureGates: [...dev('--feature-gates'), ...(given.featureGates ?? [])],
  };
}

function split(assignment: string, form: string): [string, string] {
  const at = assignment.indexOf('=');
  if (at < 0) throw new UsageError(`"${assignment}" has no "=". Write ${form}.`);
  return [assignment.slice(0, at).trim(), assignment.slice(at + 1)];
}

function parsed(where: string, parse: () => SettingValue): SettingValue {
  try {
    return parse();
  } catch (error) {
    throw new UsageError(`${where}: ${messageOf(error)}`);
  }
}

/** The last value of a gate wins. */
export function fixedGates(project: Project, { featureGates = [] }: ConfigurationFlags): Map<string, boolean> {
  const gates = new Map([...project.controllers.values()].flatMap((controller) => [...controller.gates]));
  const assignments = featureGates.flatMap((list) => list.split(',')).filter((assignment) => assignment.trim() !== '');
  return new Map(
    assignments.map((assignment) => {
      const [name, text] = split(assignment, 'Gate=true');
      lookUp('feature gate', name, gates);
      return [name, parsed(name, () => parseSetting({ type: 'boolean' }, text.trim().toLowerCase())) === true];
    }),
  );
}

/** `--set` wins over a setting's environment variable, and that over its default. */
export function settingsOf(project: Project, controller: Controller, { set = [] }: ConfigurationFlags): Settings {
  const known = new Map(
    [...project.controllers.values()].flatMap((owner) =>
      [...owner.settings].map(([name, setting]) => [`${owner.name}.${name}`, setting]),
    ),
  );
  const given = new Map(set.map((assignment) => split(assignment, 'controller.setting=value')));
  for (const name of given.keys()) lookUp('setting', name, known);
  return Object.fromEntries(
    [...controller.settings].map(([name, setting]) => {
      const text = given.get(`${controller.name}.${name}`) ?? ((setting.env && process.env[setting.env]) || undefined);
      return [
        name,
        text === undefined ? setting.default : parsed(`${controller.name}.${name}`, () => parseSetting(setting, text)),
      ];
    }),
  );
}

export async function loadControllers(
  project: Project,
  controllers: readonly Controller[],
  flags: ConfigurationFlags & { project: string },
): Promise<LoadedController[]> {
  const configured = controllers.map((controller) => ({
    controller,
    settings: settingsOf(project, controller, flags),
  }));
  const registry = await loadRegistry(flags.project);
  const { fake = [], fakeDir: dir = FAKE_DIR } = flags;
  checkFakes(project, flags);
  return Promise.all(
    configured.map(async ({ controller, settings }) => {
      const real = await registry[controller.name]?.();
      if (![...controller.effects.values()].some(({ group }) => fake.includes(group)))
        return { controller, settings, start: real };
      const model = await loadModel(flags.project, controller);
      return { controller, settings, start: withFakes(controller, real, { model, groups: fake, dir }) };
    }),
  );
}

export function checkFakes({ controllers }: Project, { fake = [] }: ConfigurationFlags): void {
  const effects = [...controllers.values()].flatMap((controller) => [...controller.effects.values()]);
  for (const name of fake) lookUp('Effects', name, new Map(effects.map((effect) => [effect.group, effect])));
}

export async function loadModel(root: string, { name }: Controller): Promise<Model> {
  return (await importBuilt<{ default: Model }>(root, `src/controllers/${name}/model`))?.default ?? {};
}
