// A controller that runs on each of many hosts, and sees only what concerns its own.
import type { WatchSelector } from '../object/watchSelector.js';
import type { Agent, Controller, Project } from './model.js';

/** The value of each name under `agent.identity`. */
export type Identity = Readonly<Record<string, string>>;

/** What an agent's objects have in common in place of their keys: one turn, and one settle wait. */
export const THE_HOST = 'the host';

/** Those that `interlock run` runs, by name. */
export function clusterControllersOf({ controllers }: Project): Map<string, Controller> {
  return new Map([...controllers].filter(([, { agent }]) => !agent));
}

export function agentsOf(project: Project, owners: readonly Controller[]): (Controller & { agent: Agent })[] {
  return [...project.controllers.values()].filter((controller): controller is Controller & { agent: Agent } =>
    owners.some(({ name }) => name === controller.agent?.of),
  );
}

/** The agent as it runs on one host. */
export function withIdentity(controller: Controller, identity: Identity): Controller {
  const constants = { ...controller.constants, ...identity };
  return {
    ...controller,
    constants,
    tables: controller.tables.map((table) => ({ ...table, constants })),
    sweeps: controller.sweeps.map((sweep) => ({ ...sweep, constants, list: { ...sweep.list, constants } })),
  };
}

/** With the identity that `agent` gives as an example. Any other controller is as it was. */
export function asInExample(controller: Controller): Controller {
  const examples = Object.entries(controller.agent?.identity ?? {}).map(
    ([name, { example }]) => [name, example] as const,
  );
  return controller.agent ? withIdentity(controller, Object.fromEntries(examples)) : controller;
}

/** Undefined if it sees them all. The controller must have its identity. */
export function watchSelectorOf({ agent, constants }: Controller, kind: string): WatchSelector | undefined {
  const sees = agent?.sees.get(kind);
  const variables = new Map(Object.entries(constants));
  return (
    sees && {
      name: sees.name?.evaluate(variables) as string | undefined,
      labels: (sees.labels?.evaluate(variables) ?? {}) as WatchSelector['labels'],
    }
  );
}
