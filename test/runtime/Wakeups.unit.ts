import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Wakeups } from '../../src/runtime/queue/Wakeups.js';

test('a change wakes, once each, exactly those that are subscribed to one of its topics', () => {
  const topics = fc.subarray(['a', 'b', 'c']);
  const move = fc.record({ kind: fc.constantFrom('subscribe', 'leave', 'publish'), who: fc.nat(2), topics });
  fc.assert(
    fc.property(fc.array(move, { size: 'medium' }), (moves) => {
      const [wakeups, woken, subscribed] = [new Wakeups(), [], [[], [], []]];
      const wakers = subscribed.map((_, who) => () => woken.push(who));
      for (const { kind, who, topics } of moves) {
        if (kind === 'subscribe') {
          for (const topic of topics) wakeups.subscribe(topic, wakers[who]);
          subscribed[who].push(...topics);
        } else if (kind === 'leave') {
          wakeups.unsubscribe(wakers[who]);
          subscribed[who] = [];
        } else {
          wakeups.publish(topics, 'cause');
          expect(woken.splice(0).sort()).toEqual(
            [0, 1, 2].filter((it) => subscribed[it].some((t) => topics.includes(t))),
          );
        }
        expect(wakeups.isEmpty).toBe(subscribed.flat().length === 0);
      }
    }),
    { seed: 1 },
  );
});
