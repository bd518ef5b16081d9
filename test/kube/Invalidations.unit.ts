import { expect, test } from '@jest/globals';
import { Invalidations } from '../../src/kube/Invalidations.js';
import { Store } from '../../src/kube/Store.js';

const object = (name: string, resourceVersion: string, more = {}) => ({ metadata: { name, resourceVersion }, ...more });
const named = (name: string) => (it) => it.metadata.name === name;

/** The store holds `a` and `b` as of version 5. The test answers each request for an object. */
function setUp() {
  const store = new Store([], () => undefined);
  store.replace('5', [object('a', '4'), object('b', '5')]);
  const asked = [];
  const refresh = (key: string) => new Promise((resolve, reject) => asked.push({ key, resolve, reject }));
  return { store, asked, invalidations: new Invalidations(store, refresh) };
}

test('only a read that could find the object waits, and all such reads share one request', async () => {
  const { asked, invalidations } = setUp();
  invalidations.add('a', { states: [object('a', '4', { colour: 'red' })], precondition: '4' });
  expect([invalidations.refreshFor(named('b')), asked]).toEqual([undefined, []]);
  const waits = [named('a'), (it) => it.colour === 'red'].map((couldFind) => invalidations.refreshFor(couldFind));
  expect([waits, asked.map(({ key }) => key)]).toEqual([[expect.any(Promise), expect.any(Promise)], ['a']]);
  asked[0].resolve();
  await Promise.all(waits);
  expect(invalidations.refreshFor(named('a'))).toBeUndefined();
});

test('a request that fails is made again, and fails no other read', async () => {
  const { asked, invalidations } = setUp();
  invalidations.add('a', { states: [] });
  const wait = invalidations.refreshFor(named('a'));
  asked[0].reject(new Error('down'));
  await expect(wait).rejects.toThrow('down');
  expect([invalidations.refreshFor(named('b')), asked.length]).toEqual([undefined, 2]);
  asked[1].reject(new Error('down'));
});

test.each([
  ['a later version', '9', object('a', '9'), false],
  ['its deletion', '9', undefined, false],
  ['only the version that the write was conditional on', '7', object('a', '7'), true],
  ['only an earlier version', '6', object('a', '6'), true],
  ['only the deletion of an earlier object of that name', '6', undefined, true],
])('when the watch brings %s', (_, version, seen, waits) => {
  const { store, invalidations } = setUp();
  invalidations.add('a', { states: [object('a', '7')], precondition: '7' });
  store.observe(version, 'a', seen);
  expect(invalidations.refreshFor(named('a')) !== undefined).toBe(waits);
});

test('an answer from before the latest write does not count for it', async () => {
  const { asked, invalidations } = setUp();
  invalidations.add('a', { states: [] });
  const first = invalidations.refreshFor(named('a'));
  invalidations.add('a', { states: [] });
  asked[0].resolve();
  await first;
  expect(invalidations.refreshFor(named('a'))).toBeDefined();
});
