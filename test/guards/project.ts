// Small projects of guards and mutations, and what they make of a request.
import { judgeRequest } from '../../src/admit/admit.js';
import { Discovery, ExistingObjects, ManifestDecoder, projectJudges } from '../../src/admit/index.js';
import { builtInKinds } from '../../src/project/loadProject.js';
import { compileProject } from '../../src/table/compile/compileProject.js';
import { document } from '../verify/derivedProject.js';

export { document };

/** A document with the one fact `bad`. */
export const guard = (name: string, head: string, bad: string, verdict = 'deny: wrong') =>
  document(
    'Guard',
    name,
    `${head}\nfacts: { bad: ${JSON.stringify(bad)} }\nrows: [{ name: bad, when: { bad: true }, ${verdict} }, { name: fine, when: { bad: false }, allow: true }]`,
  );

export const mutation = (name: string, head: string, due: string, steps: string) =>
  document(
    'Mutation',
    name,
    `${head}\nfacts: { due: ${JSON.stringify(due)} }\nrows: [{ name: due, when: { due: true }, do: ${steps} }, { name: done, when: { due: false }, idle: true }]`,
  );

export const projectOf = (...documents: string[]) => projectWith('', documents);

/** `head` is the body of its Controller. */
export function projectWith(head: string, documents: string[]) {
  const text = [document('Controller', 'own', head), ...documents].join('\n---\n');
  const project = compileProject([{ path: 'own.yaml', place: 'own/own.yaml', text }], builtInKinds);
  return { project, controller: project.controllers.get('own') };
}

export const pod = (spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'a', namespace: 'default', ...metadata },
  spec: { containers: [{ name: 'main', image: 'a:1' }], ...spec },
});

export function judged(documents: string[], request, { existing = [], now = Date.now() } = {}) {
  const { project, controller } = projectOf(...documents);
  const decoder = new ManifestDecoder(new Discovery(project.resources));
  const judges = projectJudges([controller], decoder.discovery, { now });
  const operation = request.oldObject ? 'UPDATE' : 'CREATE';
  const { object, violations } = judgeRequest({ operation, ...request }, new ExistingObjects(existing), {
    decoder,
    ...judges,
  });
  return { object, messages: violations.map(({ message }) => message) };
}
