// The work of controllers that the installation does not list. Nothing would ever remove their finalizers.
import { hasCode } from '../kube/ApiError.js';
import type { KubeClient } from '../kube/KubeClient.js';
import type { Diagnosis } from '../runtime/effects/implementation.js';
import type { Installation } from '../synth/installation.js';
import { clusterControllersOf } from '../table/agent.js';
import type { Controller, Project } from '../table/model.js';
import { checkObjects } from './objects.js';

const DEPLOYMENTS = { kind: 'Deployment', apiVersion: 'apps/v1', plural: 'deployments', namespaced: true };

type Deployment = { spec: { template: { spec: { containers: { args?: string[] }[] } } } };

function leftOutOf(project: Project, { controllers }: Installation): Controller[] {
  return [...clusterControllersOf(project).values()].filter(({ name }) => !controllers.some((it) => it.name === name));
}

async function workOf(
  client: KubeClient,
  controllers: readonly Controller[],
): Promise<{ controller: string; work: string }[]> {
  const found = await Promise.all(
    controllers.map(async (controller) =>
      (await checkObjects(client, controller))
        .filter(({ level }) => level === 'unfinished')
        .map(({ message }) => ({ controller: controller.name, work: message })),
    ),
  );
  return found.flat();
}

/** Before an apply: the controllers that the Deployment runs now, and would no longer. */
export async function checkTakenOut(
  client: KubeClient,
  project: Project,
  installation: Installation,
): Promise<Diagnosis[]> {
  const { name, namespace } = installation;
  const deployment = await client.get<Deployment>(DEPLOYMENTS, { name, namespace });
  const args = deployment?.spec.template.spec.containers.flatMap((container) => container.args ?? []) ?? [];
  const running = args.flatMap((word) => /^--controllers=(.*)/.exec(word)?.[1]?.split(',') ?? []);
  const takenOut = leftOutOf(project, installation).filter((controller) => running.includes(controller.name));
  return (await workOf(client, takenOut)).map(({ controller, work }) => ({
    level: 'error',
    message: `the apply would take out ${controller}, but ${work}; put it in "controllers", or let its work end`,
  }));
}

/** Only a warning, as another installation or program may be doing that work. */
export async function checkLeftOut(
  client: KubeClient,
  project: Project,
  installation: Installation,
): Promise<Diagnosis[]> {
  // The user may be allowed to list only the kinds of the installed controllers. That is no error.
  const found = await workOf(client, leftOutOf(project, installation)).catch((error: unknown) => {
    if (hasCode(error, 403)) return [];
    throw error;
  });
  return found.map(({ controller, work }) => ({
    level: 'warning',
    message: `${controller} is not installed, but ${work}`,
  }));
}
