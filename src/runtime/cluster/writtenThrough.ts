// What our own writes tell the caches whose watches have selectors.
import type { Cache } from '../../kube/Cache.js';
import type { Invalidations } from '../../kube/Invalidations.js';
import { type Store, isNewer } from '../../kube/Store.js';
import { isSelected } from '../../object/watchSelector.js';

/** As much of a Cache as a write uses. */
export interface WrittenCache {
  store: Pick<Store, 'get' | 'learn'>;
  invalidations: Pick<Invalidations, 'add'>;
}

/** Passes each write on to the cache that would hold its object, if there is one. */
export function writtenThrough(partFor: (key: string) => Cache | undefined): WrittenCache {
  const get: Store['get'] = (key) => partFor(key)?.store.get(key);
  return {
    store: {
      get,
      learn: (version, key, object) => {
        const cache = partFor(key);
        // No event would ever update or remove an object outside the selector.
        cache?.store.learn(version, key, object && isSelected(object, cache.selector) ? object : undefined);
      },
    },
    invalidations: {
      add: (key, { states, precondition }) => {
        // An object that the cache lacks may only be outside the selector, so its absence does not show a later change.
        const held = get(key)?.metadata.resourceVersion;
        const isHeld = held !== undefined && precondition !== undefined && !isNewer(precondition, held);
        partFor(key)?.invalidations.add(key, { states, precondition: isHeld ? precondition : undefined });
      },
    },
  };
}
