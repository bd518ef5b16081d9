import type { Controller, Project, SettingValue, Settings } from '../table/model.js';
import { messageOf } from '../text/messageOf.js';
import { parseSetting } from '../table/settings.js';
import { UsageError } from './UsageError.js';
import { lookUp } from './lookUp.js';

/** Feature gates, settings and fakes, as they were typed on a command line. */
export interface ConfigurationFlags {
  featureGates?: string[];
  set?: string[];
  fake?: string[];
  fakeDir?: string | undefined;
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

export function checkFakes({ controllers }: Project, { fake = [] }: ConfigurationFlags): void {
  const effects = [...controllers.values()].flatMap((controller) => [...controller.effects.values()]);
  for (const name of fake) lookUp('Effects', name, new Map(effects.map((effect) => [effect.group, effect])));
}
