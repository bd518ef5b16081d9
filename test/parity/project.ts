// Makes one project of a table and a schedule, for the runtime and the checker to share.
import { builtInKinds } from '../../src/project/loadProject.js';
import { compileProject } from '../../src/table/compile/compileProject.js';
import { EFFECTS, OUTSIDE_SCHEMA } from './outside.js';
import type { Edit, Schedule } from './schedules.js';
import { NAMESPACE, WIDGET } from './tables.js';

export const CONTROLLER = 'parity';

export function compile(...documents: object[]) {
  const text = documents.map((it) => JSON.stringify({ apiVersion: 'interlock.dev/v1alpha1', ...it })).join('\n---\n');
  return compileProject([{ path: 'table.yaml', place: `${CONTROLLER}/table.yaml`, text }], builtInKinds);
}

export function projectOf(table: object, schedule: Schedule) {
  const head = { kind: 'Controller', metadata: { name: CONTROLLER } };
  return compile(head, WIDGET, EFFECTS, table, verificationOf(schedule));
}

export function inNamespace<T>(value: T, namespace: string): T {
  return JSON.parse(JSON.stringify(value).replaceAll(NAMESPACE, namespace));
}

function verificationOf({ objects, outside, steps }: Schedule) {
  const { namespace } = objects[0].metadata;
  const edits = [...new Map(steps.flatMap((it) => (it.do === 'edit' ? [[JSON.stringify(it), it.edit]] : []))).values()];
  const moves = Object.fromEntries(edits.map((edit, at) => [`edit-${at}`, moveOf(edit, `target${at}`)]));
  const reads = edits.flatMap((edit, at) =>
    'name' in edit ? [[`target${at}`, { kind: edit.kind, namespace, name: edit.name }]] : [],
  );
  return {
    kind: 'Verification',
    metadata: { name: CONTROLLER },
    outside: OUTSIDE_SCHEMA,
    reads: Object.fromEntries(reads),
    refusals: { quota: { for: 'ConfigMap', when: 'outside.full', message: 'exceeded quota' } },
    moves,
    // The run itself is the bound.
    scenarios: [{ name: 'run', objects, outside, moves: Object.keys(moves), bounds: { faults: 0, edits: 0 } }],
  };
}

function moveOf(edit: Edit, target: string) {
  const says = `Someone makes the edit ${JSON.stringify(edit)}`;
  switch (edit.verb) {
    case 'change':
      return { says, change: edit.body };
    case 'create':
      return { says, do: [{ create: edit.body }] };
    case 'delete':
      return { says, do: [{ delete: target }] };
    case 'addFinalizer':
    case 'removeFinalizer':
      return { says, do: [{ object: `${target}?`, [edit.verb]: edit.finalizer }] };
    case 'patch':
      return { says, do: [{ object: `${target}?`, patch: edit.body }] };
  }
}
