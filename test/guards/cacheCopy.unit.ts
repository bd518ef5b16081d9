// The admission thread's side and the main thread's, joined by a real port. The test stands in for the watches.
import { afterEach, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { once } from 'node:events';
import { MessageChannel } from 'node:worker_threads';
import { ApiError } from '../../src/kube/ApiError.js';
import { keyOf } from '../../src/object/json.js';
import { Caches } from '../../src/runtime/cluster/Caches.js';
import { ClusterView } from '../../src/runtime/cluster/ClusterView.js';
import { Gates } from '../../src/runtime/cluster/Gates.js';
import { Driver } from '../../src/runtime/Driver.js';
import { askedOf, combinedAnswer } from '../../src/runtime/webhook/answers.js';
import { applyGuard } from '../../src/runtime/webhook/applyGuard.js';
import { Wakeups } from '../../src/runtime/queue/Wakeups.js';
import { AdmissionThread } from '../../src/runtime/webhook/thread/AdmissionThread.js';
import { CacheCopy } from '../../src/runtime/webhook/thread/CacheCopy.js';
import { CacheFeed } from '../../src/runtime/webhook/thread/CacheFeed.js';
import { copiedGuardsOf } from '../../src/runtime/webhook/thread/copiedGuards.js';
import { CopyReviewer } from '../../src/runtime/webhook/thread/CopyReviewer.js';
import { watchesOf } from '../../src/table/analysis/access.js';
import { confinedTo } from '../../src/table/analysis/confined.js';
import { PausedClock } from '../support/PausedClock.js';
import { document, guard, mutation, pod, projectOf, projectWith } from './project.js';

const NOTE = document(
  'Resource',
  'Note',
  `group: example.com\nversion: v1\nplural: notes\nscope: Namespaced
schema: { type: object, required: [spec], properties: { spec: { type: object, required: [about, text], properties: {
  about: { type: string }, text: { type: string }, unread: { type: string }, any: { x-kubernetes-preserve-unknown-fields: true } } } } }`,
);
const reading = (read: string, bad = 'notes.size() > 0', said = 'notes.map(n, n.spec.text).join()') =>
  guard('noted', `for: Pod\nreads: { notes: { kind: Note, ${read} } }`, bad, `deny: '\${${said}}'`);
const IN_NAMESPACE = 'namespace: "${request.namespace}"';
const REQUEST = {
  uid: 'u',
  resource: { group: '', resource: 'pods' },
  operation: 'CREATE',
  name: 'a',
  namespace: 'default',
  dryRun: false,
  userInfo: {},
  object: pod(),
  oldObject: null,
};
const denied = (message: string) => ({ type: 'deny', message });

const stops = [];
afterEach(() => stops.splice(0).forEach((stop) => stop()));

function loggerInto(lines, bound = {}) {
  const log = (fields, message) => lines.push({ ...bound, ...fields, message });
  return { child: (more) => loggerInto(lines, { ...bound, ...more }), info: log, debug: log, warn: log };
}

/** The main thread's caches keep whole objects. */
function joined(text = reading(IN_NAMESPACE), watched = undefined, client = undefined) {
  const controller = confinedTo(projectOf(NOTE, text).controller, watched);
  const [clock, wakeups, stop, channel] = [
    new PausedClock(),
    new Wakeups(),
    new AbortController(),
    new MessageChannel(),
  ];
  stops.push(() => (stop.abort(), channel.port1.close()));
  const [logged, sent, asked] = [[], [], controller.mutations[0]?.name];
  const caches = new Caches(client, watchesOf([controller]), wakeups, loggerInto([]), clock);
  for (const kind of caches.watches.keys()) for (const cache of caches.get(kind).all) cache.synced = true;
  const view = new ClusterView(undefined, caches, wakeups, controller);
  const gates = new Gates(new Map(), wakeups, loggerInto([]));
  for (const gate of controller.gates.values()) gates.follow(gate, view);
  const driver = new Driver({ view, gates, clock, settings: {} });
  const port = { postMessage: (update) => (sent.push(update), channel.port1.postMessage(update)) };
  const copy = new CacheCopy(channel.port2, clock);
  const reviewer = new CopyReviewer([controller], new Map(), { copy, clock, log: loggerInto(logged) });
  const askNow = () => reviewer.review(REQUEST, asked);
  let version = 0;
  /** To each kind that is watched. With no spec it is a deletion. */
  const set = (name, spec, { namespace = 'default', labels = {} } = {}) => {
    for (const [kind, { resource }] of caches.watches) {
      const place = resource.namespaced ? { name, namespace } : { name: namespace };
      const metadata = { ...place, labels, uid: name, resourceVersion: String((version += 1)) };
      const body = kind === 'Secret' ? { data: { [spec?.text]: 'YQ==' } } : { spec: { about: 'a', ...spec } };
      const object = { apiVersion: resource.apiVersion, kind, metadata, ...body };
      const { store } = caches.get(kind).partFor(keyOf(place)) ?? {};
      store?.observe(metadata.resourceVersion, keyOf(place), (spec ?? !resource.namespaced) ? object : undefined);
    }
  };
  const readers = [...copiedGuardsOf([controller]).values()].flat();
  /** After a microtask, as a pass would go on after its write. */
  const answer = () => Promise.resolve().then(askNow);
  return {
    ...{ clock, caches, sent, logged, set, askNow, answer },
    feed: () => void new CacheFeed(caches, readers, port).run(clock, stop.signal),
    ask: async () => (await answer())?.verdict,
    async askMainThread() {
      const lines = [];
      const log = loggerInto(lines, { controller: controller.name });
      const answers = askedOf(controller, asked).map((it) => applyGuard(it, REQUEST, driver, log));
      return [combinedAnswer(await Promise.all(answers), asked), lines];
    },
  };
}

const edits = fc.array(
  fc.tuple(
    fc.constantFrom('a', 'a', 'b', 'c'),
    fc.option(fc.record({ about: fc.constantFrom('a', 'b'), text: fc.constantFrom('x', 'y'), unread: fc.string() }), {
      nil: undefined,
    }),
    fc.record({
      namespace: fc.constantFrom('default', 'default', 'other', 'third'),
      labels: fc.constantFrom({}, { pod: 'a' }),
    }),
  ),
  { minLength: 8, maxLength: 20 },
);

const ONE = `reads: { note: { kind: Note, ${IN_NAMESPACE}, name: a } }`;
const IS_X = 'note.?spec.text.is("x")';
const ofPods = (head: string, bad: string, verdict = undefined) => guard('noted', `for: Pod\n${head}`, bad, verdict);
const NAMESAKE = NOTE.replace('name: Note', 'name: Note.other.example.com').replace(
  'example.com\n',
  'other.example.com\n',
);

test.each([
  ['a read in a namespace', reading(IN_NAMESPACE)],
  ['a read across the cluster', reading('where: it.spec.about == request.name')],
  ['an index', reading('by: { spec.about: "${request.name}" }')],
  ['labels', reading('selector: { matchLabels: { pod: "${request.name}" } }')],
  ['constant names', reading('namespace: default, names: [a, b]')],
  ['the watched namespaces', reading('by: { spec.about: "${request.name}" }'), ['default', 'other']],
  ['a whole object', ofPods(ONE, 'note != null', 'warn: "${toJson(note)}"')],
  [
    'a kind with its group',
    `${NAMESAKE}\n---\n${ofPods(ONE.replace('Note', 'Note.other.example.com'), 'note.?kind.is("Note")')}`,
  ],
  ['a Secret', ofPods(ONE.replace('Note', 'Secret'), 'note.?data.x.hasValue()')],
  ['params', ofPods('params: { kind: Note, name: a }\nonError: allow', 'params.?spec.text.is("x")')],
  ['namespaceObject', ofPods('', 'namespaceObject.hasLabel("pod")')],
  ['a namespaceSelector', ofPods('namespaceSelector: { matchLabels: { pod: a } }', 'request.name == "a"')],
  ['forEach', ofPods('forEach: { kind: Note, as: note }', 'note.spec.text == "x"', 'deny: "${note.spec.about}"')],
  [
    'an exception that has ended',
    ofPods(`${ONE}\nexceptions: [{ when: request.name == "a", reason: known, until: 2029-01-01 }]`, IS_X),
  ],
  [
    'a gate',
    `${document('FeatureGate', 'Noted', `reads: { note: { kind: Note, namespace: default, name: a } }\nenabled: ${IS_X}`)}
---\n${ofPods('', 'x').replace('"x"', '{ gate: Noted }')}`,
  ],
  [
    'a mutation',
    mutation(
      'noted',
      `for: Pod\n${ONE}`,
      'note != null',
      '[patch: { metadata: { labels: { a: "${note.spec.text}" } } }]',
    ),
  ],
])('after any edits, both threads answer and log alike, with %s', async (_, text, watched = undefined) => {
  const answers = new Set();
  await fc.assert(
    fc.asyncProperty(edits, edits, async (before, after) => {
      const both = joined(text, watched);
      both.set('a', { text: 'x' });
      for (const edit of before) both.set(...edit);
      both.feed();
      for (const edit of after) {
        both.set(...edit);
        const answer = await both.answer();
        const [wanted, lines] = await both.askMainThread();
        const isPassedOn = lines.some(({ message }) => message === 'the guard cannot decide');
        expect([answer, both.logged.splice(0)]).toEqual(isPassedOn ? [undefined, []] : [wanted, lines]);
        if (answer) answers.add(JSON.stringify(answer));
      }
    }),
    { seed: 1, numRuns: 6 },
  );
  expect(answers.size).toBeGreaterThan(1);
});

test('only the fields that are read are sent, and only when they change', async () => {
  const both = joined();
  both.feed();
  both.set('a', { text: 'x', unread: '1' });
  await both.ask();
  both.set('a', { text: 'x', unread: '2' });
  await both.ask();
  const metadata = { name: 'a', namespace: 'default', resourceVersion: '1' };
  expect(both.sent.flatMap(({ changes }) => changes)).toEqual([
    ['Note', 'default/a', { apiVersion: 'example.com/v1', kind: 'Note', metadata, spec: { text: 'x' } }],
  ]);
});

test('a request is passed on before the first update, and in the middle of a long one', async () => {
  const both = joined(reading(IN_NAMESPACE, undefined, 'string(notes.size())'));
  expect(await both.ask()).toBeUndefined();
  both.feed();
  for (let at = 0; at < 700; at += 1) both.set(`n${at}`, { text: 'x' });
  expect(await both.askNow()).toBeUndefined();
  expect(await both.ask()).toEqual(denied('700'));
});

test('a request is passed on while the outcome of a write is unknown', async () => {
  const both = joined();
  both.set('a', { text: 'x' });
  both.feed();
  const [{ invalidations }] = both.caches.get('Note').all;
  invalidations.add('default/a', { states: [], precondition: '1' });
  expect(await both.ask()).toBeUndefined();
  both.set('a', { text: 'y' });
  expect(await both.ask()).toBeUndefined();
  invalidations.refreshFor(() => true);
  expect(await both.ask()).toEqual(denied('y'));
});

test('a request is passed on from the moment when a watch fails', async () => {
  const [refusal, stop] = [new AbortController(), new AbortController()];
  const both = joined(undefined, undefined, {
    list: async () => ({ items: [], version: '1' }),
    watch: () => once(refusal.signal, 'abort').then(() => Promise.reject(new ApiError(403, 'Forbidden', 'no'))),
  });
  stops.push(() => stop.abort());
  void both.caches.run(stop.signal);
  both.feed();
  await both.clock.advance();
  expect(await both.ask()).toEqual({ type: 'allow' });
  refusal.abort();
  await both.clock.advance();
  expect(await both.ask()).toBeUndefined();
});

test('a quiet copy stays in use, but not one whose main thread has been stuck for 3 s', async () => {
  const both = joined();
  both.feed();
  await both.clock.advance(10_000);
  expect(await both.ask()).toEqual({ type: 'allow' });
  both.clock.skip(3000);
  expect(await both.ask()).toBeUndefined();
});

test('a request is passed on while an object is too deep for a message', async () => {
  const both = joined(reading(IN_NAMESPACE, 'notes.exists(n, n.spec.?any.orValue(1) != 2)'));
  both.feed();
  both.set('a', { text: 'x', any: JSON.parse(`${'['.repeat(9000)}${']'.repeat(9000)}`) });
  expect(await both.ask()).toBeUndefined();
  both.set('a', undefined);
  expect(await both.ask()).toEqual({ type: 'allow' });
});

test.each([
  ['fails', reading(IN_NAMESPACE, 'notes[0].spec.text == ""'), undefined],
  ['reads live', reading(`${IN_NAMESPACE}, live: true`), undefined],
  ['reads outside the watched namespaces', reading('namespace: "${request.name}"'), ['default']],
])('a request is passed on, and nothing is logged, if a guard %s', async (_, text, watched) => {
  const both = joined(text, watched);
  both.feed();
  expect([await both.ask(), both.logged]).toEqual([undefined, []]);
});

test('no thread is started for a guard that calls a function, itself or through its gate', () => {
  const functions = 'functions: { isLate: { parameters: {}, returns: { type: boolean } } }';
  const gate = (enabled: string) => document('FeatureGate', 'Late', `enabled: "${enabled}"`);
  const gated = guard('late', 'for: Pod', 'x').replace('"x"', '{ gate: Late }');
  const isStarted = (...documents: string[]) =>
    AdmissionThread.isOfUseTo([projectWith(functions, documents).controller], true);
  expect(isStarted(gate('true'), gated)).toBe(true);
  expect(isStarted(gate('isLate()'), gated)).toBe(false);
  expect(isStarted(guard('late', 'for: Pod', 'isLate()'))).toBe(false);
});
