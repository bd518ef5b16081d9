import { expect, test } from '@jest/globals';
import { Caches } from '../../src/runtime/cluster/Caches.js';
import { ClusterView } from '../../src/runtime/cluster/ClusterView.js';
import { Wakeups } from '../../src/runtime/queue/Wakeups.js';

const resource = { kind: 'ConfigMap' };
const name = { namespace: 'default', name: 'x' };

test.each([
  ['comes', undefined, 'a', 1],
  ['goes', 'a', undefined, 1],
  ['is found replaced by a new list', 'a', 'b', 1],
  ['only changes', 'a', 'a', 0],
])('whoever tests for an object that %s (%s to %s) is woken %i times', (_, before, after, times) => {
  const wakeups = new Wakeups();
  const caches = new Caches(undefined, new Map([[resource.kind, { resource, indexes: [] }]]), wakeups);
  const view = new ClusterView(undefined, caches, wakeups);
  const list = (resourceVersion, uid) =>
    view
      .cacheFor(resource)
      .store.replace(resourceVersion, uid ? [{ metadata: { ...name, uid, resourceVersion } }] : []);
  let woken = 0;
  list('1', before);
  view.readCached({ resource, ...name, watch: true, presenceOnly: true }, () => (woken += 1));
  list('2', after);
  expect(woken).toBe(times);
});
