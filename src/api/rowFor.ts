import { resolve } from 'node:path';
import { loadModel } from '../project/loadControllers.js';
import { lookUp } from '../project/lookUp.js';
import { functionsOf } from '../engine/functions.js';
import { chooseRow } from '../engine/deciding.js';
import { type Request, newPass } from '../engine/pass.js';
import { acceptRead } from '../engine/reading.js';
import { loadProject } from '../project/loadProject.js';
import { asInExample } from '../table/agent.js';
import { type JsonObject, type KubeObject, own, objectKey } from '../object/json.js';
import type { Project, Resource, Row } from '../table/model.js';
import { pruned } from '../openapi/pruned.js';
import { whyInvalid } from '../openapi/whyInvalid.js';
import { currentAnswer } from '../verify/models/cache.js';

export interface RowQuestion {
  /** The table's object. By default its name is `example`, its namespace `default`, and its UID its name. */
  self: object;
  /** All others that exist, each with its `kind`. */
  objects?: readonly object[];
  /** By name, the facts that objects cannot answer: probes, dry runs and gates. Only those that are asked are needed. */
  facts?: Readonly<Record<string, string | boolean>>;
  now?: Date;
  /** The folder that holds `schema/`. Default: the current one. */
  project?: string;
}

/** As the API server would store it. */
function stored(given: JsonObject, resource: Resource, now: Date): KubeObject {
  const { metadata: tags, ...body } = given;
  const { name = 'example', ...rest } = (tags ?? {}) as JsonObject;
  const namespace = resource.namespaced ? { namespace: resource.namespace ?? 'default' } : {};
  const metadata = { name, ...namespace, uid: name, generation: 1, creationTimestamp: now.toISOString(), ...rest };
  const fields = resource.external ? body : (pruned(body, resource.schema) as JsonObject);
  const object = { ...fields, apiVersion: resource.apiVersion, kind: resource.kind, metadata } as KubeObject;
  const why = resource.external ? undefined : whyInvalid(object, resource.schema);
  if (why) throw new Error(`the API server would refuse this ${resource.kind}: ${why}`);
  return object;
}

function tablesOf({ controllers }: Project): Map<string, string> {
  return new Map([...controllers.values()].flatMap(({ name, tables }) => tables.map((table) => [table.name, name])));
}

/** The name of the row that a TransitionTable picks. It needs no cluster, and runs no step. */
export async function rowFor(name: string, question: RowQuestion): Promise<string> {
  const { objects = [], facts = {}, now = new Date() } = question;
  const root = resolve(question.project ?? '.');
  const project = loadProject(root);
  const controller = asInExample(lookUp('controller', lookUp('table', name, tablesOf(project)), project.controllers));
  const compiled = lookUp('table', name, new Map(controller.tables.map((it) => [it.name, it])));
  for (const fact of Object.keys(facts)) lookUp('fact', fact, new Map(compiled.facts.map((it) => [it.name, it])));
  const model = controller.functions.size > 0 ? await loadModel(root, controller) : {};
  const functions = functionsOf(controller, model.functions, (it) => `model.ts has no function ${it}, or is not built`);
  const table = { ...compiled, functions };
  const self = stored(question.self as JsonObject, table.resource, now);
  const others = (objects as JsonObject[]).map((it) =>
    stored(it, lookUp('kind', it.kind as string, project.resources), now),
  );
  const all = Object.fromEntries([self, ...others].map((object) => [objectKey(object.kind, object.metadata), object]));
  const pass = newPass({ self }, now.getTime());
  while (pass.row === undefined) {
    const request = chooseRow(table, pass) as Exclude<Request, { type: 'event' }> | undefined;
    if (request?.type === 'read') acceptRead(table, pass, request.variable, currentAnswer(request.query, all));
    else if (request?.fact) {
      const { values = [] } = table.facts.find((fact) => fact.name === request.fact) ?? {};
      const value = values.find((candidate) => candidate === own(facts, request.fact ?? ''));
      if (value === undefined)
        throw new Error(
          `the row depends on the fact "${request.fact}". Give one of ${values.join(', ')} under "facts".`,
        );
      pass.facts[request.fact] = value;
    }
  }
  return (table.rows[pass.row] as Row).name;
}
