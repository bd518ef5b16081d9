// The admission thread's side and the main thread's, joined by a real port. The test stands in for the watches.
import { afterEach, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { MessageChannel } from 'node:worker_threads';
import { answerWith } from '../../src/engine/evaluate.js';
import { keyOf } from '../../src/object/json.js';
import { review } from '../../src/reconcile/review.js';
import { verdictOf } from '../../src/reconcile/verdicts.js';
import { Caches } from '../../src/runtime/cluster/Caches.js';
import { ClusterView } from '../../src/runtime/cluster/ClusterView.js';
import { Wakeups } from '../../src/runtime/queue/Wakeups.js';
import { AdmissionThread } from '../../src/runtime/webhook/thread/AdmissionThread.js';
import { CacheCopy } from '../../src/runtime/webhook/thread/CacheCopy.js';
import { CacheFeed } from '../../src/runtime/webhook/thread/CacheFeed.js';
import { copiedGuardsOf } from '../../src/runtime/webhook/thread/copiedGuards.js';
import { CopyReviewer } from '../../src/runtime/webhook/thread/CopyReviewer.js';
import { watchesOf } from '../../src/table/analysis/access.js';
import { confinedTo } from '../../src/table/analysis/confined.js';
import { PausedClock } from '../support/PausedClock.js';
import { document, guard, pod, projectOf, projectWith } from './project.js';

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

function joined(text = reading(IN_NAMESPACE), watched = undefined) {
  const controller = confinedTo(projectOf(NOTE, text).controller, watched);
  const [clock, wakeups, stop, { port1, port2 }] = [
    new PausedClock(),
    new Wakeups(),
    new AbortController(),
    new MessageChannel(),
  ];
  const logged = [];
  const logWith = (bound) => ({
    child: (more) => logWith({ ...bound, ...more }),
    info: (fields, message) => logged.push({ ...bound, ...fields, message }),
    debug: () => undefined,
  });
  const caches = new Caches(undefined, watchesOf([controller]), wakeups, logWith({}), clock);
  for (const cache of caches.get('Note')?.all ?? []) cache.synced = true;
  const sent = [];
  const port = { postMessage: (update) => (sent.push(update), port1.postMessage(update)) };
  const copy = new CacheCopy(port2, clock);
  const reviewer = new CopyReviewer([controller], new Map(), { copy, clock, log: logWith({}) });
  const view = new ClusterView(undefined, caches, wakeups, controller);
  stops.push(() => (stop.abort(), port1.close()));
  let version = 0;
  const set = (name, spec, { namespace = 'default', labels = {} } = {}) => {
    const metadata = { name, namespace, labels, uid: name, resourceVersion: String((version += 1)) };
    const object = spec && { apiVersion: 'example.com/v1', kind: 'Note', metadata, spec: { about: 'a', ...spec } };
    caches.get('Note').partFor(keyOf(metadata))?.store.observe(metadata.resourceVersion, keyOf(metadata), object);
  };
  return {
    ...{ clock, caches, sent, logged, set },
    feed: () =>
      void new CacheFeed(caches, [...copiedGuardsOf([controller]).values()].flat(), port).run(clock, stop.signal),
    askNow: async () => (await reviewer.review(REQUEST, undefined))?.verdict,
    /** After a microtask, as a pass would go on after its write. */
    ask() {
      return Promise.resolve().then(this.askNow);
    },
    fromWholeObjects() {
      const [it] = controller.guards;
      const work = review(it, REQUEST, { now: 0, gates: controller.gates });
      return verdictOf(it, answerWith((query) => view.readCached(query), work).violations);
    },
  };
}

const NAMESPACES = ['default', 'other', 'third'];
const edits = fc.array(
  fc.tuple(
    fc.constantFrom('a', 'b', 'c'),
    fc.option(fc.record({ about: fc.constantFrom('a', 'b'), text: fc.constantFrom('x', 'y'), unread: fc.string() }), {
      nil: undefined,
    }),
    fc.record({ namespace: fc.constantFrom(...NAMESPACES), labels: fc.constantFrom({}, { pod: 'a' }) }),
  ),
  { minLength: 8, maxLength: 20 },
);

test.each([
  ['a namespace', IN_NAMESPACE],
  ['the cluster', 'where: it.spec.about == request.name'],
  ['an index', 'by: { spec.about: "${request.name}" }'],
  ['labels', 'selector: { matchLabels: { pod: "${request.name}" } }'],
  ['constant names', 'namespace: default, names: [a, b]'],
  ['the watched namespaces', 'by: { spec.about: "${request.name}" }', ['default', 'other']],
])('after any edits, a read by %s gives the verdict that whole objects give', async (_, read, watched = undefined) => {
  const verdicts = new Set();
  await fc.assert(
    fc.asyncProperty(edits, edits, async (before, after) => {
      const both = joined(reading(read), watched);
      for (const edit of before) both.set(...edit);
      both.feed();
      for (const edit of after) {
        both.set(...edit);
        const verdict = await both.ask();
        expect(verdict).toEqual(both.fromWholeObjects());
        verdicts.add(verdict.message);
      }
    }),
    { seed: 1, numRuns: 8 },
  );
  expect(verdicts.size).toBeGreaterThan(3);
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
    ['Note', 'default/a', { metadata, spec: { text: 'x' } }],
  ]);
});

test('a denial is logged as the main thread logs it', async () => {
  const both = joined();
  both.set('a', { text: 'x' });
  both.feed();
  await both.ask();
  expect(both.logged).toEqual([
    { controller: 'own', table: 'noted', operation: 'CREATE', object: 'default/a', row: 'bad', message: 'denied' },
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

test('a request is passed on while a watch has failed', async () => {
  const both = joined();
  both.caches.get('Note').all[0].failure = { code: 403, message: 'forbidden' };
  both.feed();
  expect(await both.ask()).toBeUndefined();
});

test('a quiet copy stays in use, but not one whose main thread has been stuck for 15 s', async () => {
  const both = joined();
  both.feed();
  await both.clock.advance(60_000);
  expect(await both.ask()).toEqual({ type: 'allow' });
  both.clock.skip(15_000);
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
