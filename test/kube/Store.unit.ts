import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Store, isNewer } from '../../src/kube/Store.js';

test('versions compare as integers of any length', () => {
  expect([isNewer('10', '9'), isNewer('9007199254740993', '9007199254740992'), isNewer('5', '5')]).toEqual([
    true,
    true,
    false,
  ]);
});

test('however watch events, replies and relists interleave, no object goes back in time', () => {
  const change = fc.record({ key: fc.constantFrom('a', 'b'), tag: fc.constantFrom('x', 'y', undefined) });
  const move = fc.record({ kind: fc.constantFrom('event', 'event', 'reply', 'list'), at: fc.nat() });
  fc.assert(
    fc.property(
      fc.array(change, { minLength: 1, size: 'medium' }),
      fc.array(move, { size: 'medium' }),
      (history, moves) => {
        const stateAt = (key: string, version: number) => {
          const index = history.slice(0, version).findLastIndex((entry) => entry.key === key);
          return (
            history[index]?.tag && {
              tag: history[index].tag,
              metadata: { name: key, resourceVersion: String(index + 1) },
            }
          );
        };
        const told = {};
        const store = new Store(['tag'], (key, _, after) => (told[key] = after));
        const known = { a: 0, b: 0 };
        let position = 0;
        for (const { kind, at } of moves) {
          if (kind === 'reply') {
            const version = (at % history.length) + 1;
            const { key } = history[version - 1];
            store.learn(String(version), key, stateAt(key, version));
            known[key] = Math.max(known[key], version);
          } else if (position < history.length) {
            position += kind === 'list' ? (at % (history.length - position)) + 1 : 1;
            const { key } = history[position - 1];
            if (kind === 'event') store.observe(String(position), key, stateAt(key, position));
            else
              store.replace(
                String(position),
                ['a', 'b'].flatMap((name) => stateAt(name, position) ?? []),
              );
          }
          for (const key of ['a', 'b'])
            expect([store.get(key), told[key]]).toEqual(Array(2).fill(stateAt(key, Math.max(known[key], position))));
          expect(new Set(store.byIndex('tag', 'x'))).toEqual(new Set(store.all().filter(({ tag }) => tag === 'x')));
        }
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});
