// Generates small tables for the kind Widget, whose children are ConfigMaps.
import fc from 'fast-check';

/** Where the checker's clock starts. */
export const START = Date.UTC(2030, 0, 1);
export const DEADLINE = START + 86_400_000;

export const OUR_FINALIZER = 'example.com/ours';
export const THEIR_FINALIZER = 'example.com/theirs';
/** Stands for the namespace of the run. */
export const NAMESPACE = 'the-namespace';

const text = { type: 'string' };

export const WIDGET = {
  kind: 'Resource',
  metadata: { name: 'Widget' },
  group: 'example.com',
  version: 'v1',
  plural: 'widgets',
  scope: 'Namespaced',
  statusSubresource: true,
  schema: {
    type: 'object',
    required: ['spec'],
    properties: {
      spec: { type: 'object', required: ['on'], properties: { on: { type: 'boolean' } } },
      status: {
        type: 'object',
        properties: { observedGeneration: { type: 'integer' }, phase: text, note: { ...text, maxLength: 20 } },
      },
    },
  },
};

const SELF = '${self.metadata.name}';
const CHILD = `${SELF}-child`;
const oneOf = <T>(...values: T[]) => fc.constantFrom<T[]>(...values);
const mostly = <T>(usual: T, ...others: T[]) => oneOf(usual, usual, ...others);
const joined = (...parts: fc.Arbitrary<object>[]) => fc.tuple(...parts).map((all) => Object.assign({}, ...all));

const maps = { kind: 'ConfigMap', namespace: NAMESPACE };
const source = mostly<object>({}, {}, { live: true }, { watch: false });
const reads = fc.record({
  child: joined(oneOf({ ...maps, name: CHILD }), source),
  shared: joined(oneOf({ ...maps, name: 'shared' }), source),
  parts: joined(
    oneOf<object>(
      { ...maps, by: { 'metadata.labels.widget': SELF } },
      { ...maps, selector: { matchLabels: { widget: SELF } } },
      { ...maps, having: 'metadata.labels.widget', where: '!has(it.metadata.deletionTimestamp)' },
    ),
    source,
  ),
});

function configMap(name: string, value: string = 'ours') {
  return { kind: 'ConfigMap', metadata: { namespace: NAMESPACE, name, labels: { widget: SELF } }, data: { value } };
}

const FACTS = {
  deleting: 'has(self.metadata.deletionTimestamp)',
  on: 'self.spec.on',
  done: 'self.?status.phase.orValue("") == "Done"',
  held: `"${OUR_FINALIZER}" in self.metadata.?finalizers.orValue([])`,
  hasChild: 'child != null',
  childIsOurs: 'child != null && child.?data.value.orValue("") == "ours"',
  hasShared: 'shared != null',
  hasParts: 'size(parts) > 0',
  late: { after: `timestamp("${new Date(DEADLINE).toISOString()}")` },
  hasDisk: { probe: 'store.exists', with: { name: SELF } },
  admitted: { dryRun: configMap(CHILD) },
};

const note = (value: string) => ({ status: { note: value } });
const handler = oneOf<object[]>(
  [note('${fault.name}')],
  [note('${fault.name}'), { dismiss: 'fault' }],
  [{ dismiss: 'fault' }],
  [{ delete: 'child' }],
);
const handling = (...faults: string[]) =>
  fc.oneof(
    { weight: 2, arbitrary: fc.constant({}) },
    fc.tuple(oneOf(...faults), handler).map(([fault, steps]) => ({ on: { [fault]: steps } })),
  );

const editOfSelf = oneOf<object>(
  { addFinalizer: OUR_FINALIZER },
  { removeFinalizer: OUR_FINALIZER },
  { status: { phase: 'Done' } },
  { status: { phase: '${self.spec.on ? "Done" : "Off"}' } },
  { patch: { metadata: { labels: { seen: 'yes' } } } },
  note('${string(size(parts))} parts'),
  note('${child == null ? "no child" : has(child.metadata.deletionTimestamp) ? "child is going" : "child"}'),
  note('${self.spec.on ? "short" : "a note that the schema refuses"}'),
);
const editOfOther = oneOf<object>(
  { object: 'child?', patch: { data: { value: 'ours' } } },
  { object: 'shared?', patch: { data: { value: 'ours' } } },
  { object: 'child?', addFinalizer: OUR_FINALIZER },
  { object: 'child', removeFinalizer: THEIR_FINALIZER },
);
const deletion = oneOf<object[]>(
  [{ delete: 'child' }],
  [{ delete: 'child' }, { object: 'child', removeFinalizer: THEIR_FINALIZER }],
  [{ delete: 'shared' }],
  [{ delete: 'self' }],
);
// Each apply to one name has the same fields, as the checker's apply is documented to remove none.
const making = joined(
  oneOf<object>(
    { create: configMap(CHILD) },
    { create: configMap(CHILD), owner: 'self' },
    { apply: configMap(CHILD), owner: 'self' },
    { apply: configMap(CHILD, '${self.spec.on ? "ours" : "off"}'), owner: 'self' },
    { apply: configMap('shared'), owner: 'self' },
    { apply: configMap(`${SELF}-part`) },
  ),
  handling('AlreadyExists', 'Forbidden'),
);
const disk = { with: { name: SELF } };
const call = fc.oneof(
  { weight: 2, arbitrary: joined(oneOf({ call: 'store.make', ...disk }), handling('Closed', 'Busy')) },
  joined(oneOf({ call: 'store.drop', ...disk }), handling('Busy')),
);
const loop = fc.record({
  forEach: fc.constant('parts'),
  as: fc.constant('part'),
  limit: oneOf(1, 2, 5),
  do: oneOf<object[]>([{ delete: 'part' }], [{ object: 'part', patch: { data: { value: 'ours' } } }]),
});
const ending = mostly<object[]>(
  [],
  ...Array(8).fill([]),
  [{ decide: 'again' }],
  [{ fail: 'the table gives up' }],
  [{ prune: ['ConfigMap'] }],
);

const alone = (step: fc.Arbitrary<object>) => step.map((it) => [it]);
const someSteps = fc.oneof(
  { weight: 4, arbitrary: alone(editOfSelf) },
  { weight: 3, arbitrary: alone(making) },
  { weight: 3, arbitrary: alone(call) },
  { weight: 2, arbitrary: deletion },
  alone(editOfOther),
  alone(loop),
);
const steps = fc
  .tuple(fc.array(someSteps, { minLength: 1, maxLength: 3 }), ending)
  .map(([some, last]) => ({ do: [...some.flat(), ...last] }));
const action = joined(
  fc.oneof(fc.constant({ idle: true }), { weight: 6, arbitrary: steps }),
  mostly<object>({}, {}, {}, {}, { recheck: '1m' }),
);

function cellOf(fact: string, holds: boolean) {
  if (fact !== 'admitted') return holds;
  return holds ? 'Accepted' : ['AlreadyExists', 'Forbidden', 'Invalid', 'NotFound'];
}

/** Each row but the last tests one fact more than the row before it, so every case has a row and every row a case. */
const decision = fc
  .uniqueArray(fc.tuple(oneOf(...Object.keys(FACTS), 'late', 'late'), fc.boolean(), action), {
    minLength: 1,
    maxLength: 3,
    selector: ([fact]) => fact,
  })
  .chain((tests) => fc.tuple(fc.constant(tests), action))
  .map(([tests, otherwise]) => {
    const failing = (count: number) =>
      Object.fromEntries(tests.slice(0, count).map(([fact, value]) => [fact, cellOf(fact, !value)]));
    return {
      facts: Object.fromEntries(tests.map(([fact]) => [fact, FACTS[fact]])),
      rows: [
        ...tests.map(([fact, value, body], at) => ({
          name: `row-${at + 1}`,
          when: { ...failing(at), [fact]: cellOf(fact, value) },
          ...body,
        })),
        { name: 'last', when: failing(tests.length), ...otherwise },
      ],
    };
  });

export const tables: fc.Arbitrary<object> = joined(
  oneOf({ kind: 'TransitionTable', metadata: { name: 'widgets' }, for: 'Widget' }),
  oneOf<object>({}, { unsettled: 'false' }, { unsettled: FACTS.held }),
  fc.record({ reads }),
  decision,
  fc.oneof({ weight: 2, arbitrary: fc.constant({}) }, fc.record({ onFault: handler })),
);
