// Generates what happens around a table: the first objects, and the order of requests, events, edits and faults.
import fc from 'fast-check';
import type { Outside } from './outside.js';
import { NAMESPACE, OUR_FINALIZER, THEIR_FINALIZER } from './tables.js';

export type Manifest = { kind: string; metadata: { name: string; namespace: string; finalizers?: string[] } };

/** Something that a user or another controller does. */
export type Edit =
  | { verb: 'create'; kind: string; name: string; body: Manifest }
  | { verb: 'patch'; kind: string; name: string; body: object }
  | { verb: 'addFinalizer' | 'removeFinalizer'; kind: string; name: string; finalizer: string }
  | { verb: 'delete'; kind: string; name: string }
  | { verb: 'change'; body: Partial<Outside> };

export type Fault = 'refused' | 'unanswered' | 'lost reply';

/** `pick` chooses among the things that wait. A step that finds none does nothing. */
export type Step =
  | { do: 'serve'; pick: number; fault?: Fault; holdReply: boolean }
  | { do: 'reply' | 'deliver one event' | 'land a late call' | 'collect garbage'; pick: number }
  | { do: 'edit'; edit: Edit }
  | { do: 'deliver all events' | 'fire a timer' | 'pass the deadline' | 'restart' | 'come to rest' };

export interface Schedule {
  objects: Manifest[];
  outside: Outside;
  steps: Step[];
}

function widget(name: string, on: boolean, finalizers?: string[]) {
  return { kind: 'Widget', metadata: { namespace: NAMESPACE, name, ...(finalizers && { finalizers }) }, spec: { on } };
}

function configMap(name: string, finalizers?: string[]) {
  const metadata = { namespace: NAMESPACE, name, labels: { widget: 'a' }, ...(finalizers && { finalizers }) };
  return { kind: 'ConfigMap', metadata, data: { value: 'theirs' } };
}

const creating = (body: Manifest): Edit => ({ verb: 'create', kind: body.kind, name: body.metadata.name, body });

const releasesOf = (target: { kind: string; name: string }) =>
  [OUR_FINALIZER, THEIR_FINALIZER].map((finalizer): Edit => ({ verb: 'removeFinalizer', ...target, finalizer }));

function editsOfWidget(name: string): Edit[] {
  const target = { kind: 'Widget', name };
  return [
    creating(widget(name, true)),
    { verb: 'delete', ...target },
    { verb: 'patch', ...target, body: { spec: { on: true } } },
    { verb: 'patch', ...target, body: { spec: { on: false } } },
    { verb: 'patch', ...target, body: { metadata: { labels: { touched: 'yes' } } } },
    ...releasesOf(target),
  ];
}

function editsOfConfigMap(name: string): Edit[] {
  const target = { kind: 'ConfigMap', name };
  return [
    creating(configMap(name)),
    { verb: 'addFinalizer', ...target, finalizer: THEIR_FINALIZER },
    { verb: 'delete', ...target },
    { verb: 'patch', ...target, body: { data: { value: 'edited' } } },
    { verb: 'patch', ...target, body: { metadata: { labels: { widget: 'b' } } } },
    ...releasesOf(target),
  ];
}

const weighted = <T>(...choices: [number, fc.Arbitrary<T>][]) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));

const edit = weighted<Edit>(
  [4, fc.constantFrom(...editsOfWidget('a'))],
  [1, fc.constant({ verb: 'delete', kind: 'Widget', name: 'a' })],
  [1, fc.constantFrom(...editsOfWidget('b'))],
  [4, fc.constantFrom(...editsOfConfigMap('a-child'))],
  [2, fc.constantFrom(...editsOfConfigMap('shared'), ...editsOfConfigMap('a-part'))],
  [
    1,
    fc
      .tuple(fc.constantFrom('closed', 'full'), fc.boolean())
      .map(([flag, value]) => ({ verb: 'change', body: { [flag]: value } })),
  ],
);

const pick = fc.nat(3);
const plain = (what: string) => fc.constant({ do: what } as Step);
const picking = (what: string) => pick.map((pick) => ({ do: what, pick }) as Step);
const sometimes = fc.constantFrom(false, false, false, true);
const serving = { do: fc.constant('serve' as const), pick, holdReply: sometimes };
const step = weighted<Step>(
  [20, fc.record(serving)],
  [9, fc.record({ ...serving, fault: fc.constantFrom<Fault[]>('refused', 'unanswered', 'lost reply') })],
  [12, edit.map((edit) => ({ do: 'edit', edit }))],
  [6, picking('reply')],
  [6, picking('deliver one event')],
  [3, plain('deliver all events')],
  [5, plain('fire a timer')],
  [5, picking('land a late call')],
  [2, picking('collect garbage')],
  [1, plain('pass the deadline')],
  [1, plain('restart')],
  [2, plain('come to rest')],
);

const maybe = (...manifests: Manifest[]) => fc.constantFrom<Manifest[][]>([], ...manifests.map((it) => [it]));
const objects = fc
  .tuple(
    fc
      .tuple(fc.boolean(), fc.constantFrom(undefined, [OUR_FINALIZER], [THEIR_FINALIZER]))
      .map(([on, finalizers]) => [widget('a', on, finalizers)]),
    sometimes.map((two) => (two ? [widget('b', true)] : [])),
    weighted([1, maybe()], [3, maybe(configMap('a-child'), configMap('a-child', [THEIR_FINALIZER]))]),
    maybe(configMap('shared')),
    maybe(configMap('a-part')),
  )
  .map((lists) => lists.flat());

export const schedules: fc.Arbitrary<Schedule> = fc.record({
  objects,
  outside: fc.tuple(fc.boolean(), sometimes).map(([closed, full]) => ({ disks: {}, calls: 0, closed, full })),
  steps: fc.array(step, { maxLength: 70, size: 'max' }),
});
