import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { planDrain, selectPool, volumesOnPool } from '../../src/controllers/storage-placement/api.js';
import { reserve, tidyLedger } from '../../src/controllers/storage-placement/ledger.js';
import { planning } from '../../src/controllers/storage-placement/planner.js';
import { LEDGER, POOL, PREFERRED, REQUIRED, TARGET, claim, drainOf, pool, volume } from './objects.js';

const poolsOf = (plan) => plan.moves.map((move) => `${move.volume}:${move.pool}`).join(' ');

describe('pool selection', () => {
  const choose = (pools, claims = [], notes = {}, antiAffinity = true) =>
    selectPool({ claim: claim('new', 10, notes), hosts: ['host'], antiAffinity, pools, claims })?.metadata.name;

  test.each([
    ['is of another type', pool('a', 99, { type: 'vsan' })],
    ['has no label', pool('a', 99, { type: '' })],
    ['does not list the class', pool('a', 99, { classes: ['other'] })],
    ['has an error with no message', pool('a', 99, { error: { state: 'NotAccessible' } })],
    ['is on another host', pool('a', 99, { hosts: ['elsewhere'] })],
    ['has any decommMode', pool('a', 99, { parameters: { decommMode: '' } })],
    ['has no capacity', pool('a', undefined)],
    ['has a capacity that is no quantity', pool('a', 'plenty')],
    ['has exactly the room', pool('a', 10)],
  ])('passes over a pool that %s', (_, unfit) => {
    expect([choose([unfit]), choose([unfit, pool('b', 11, { type: 'vsan-sna' })])]).toEqual([undefined, 'b']);
  });

  test('takes the most room, less what is pending or on its way in any namespace, and then the first name', () => {
    const pools = [pool('b', '1Ki'), pool('a', 1024), pool('B', 1000)];
    expect(choose(pools)).toBe('a');
    expect(choose(pools, [claim('x', 1, { [POOL]: 'a' }, { volumeName: 'x' })])).toBe('a');
    const pending = claim('x', 24, { [POOL]: 'a' }, { namespace: 'other' });
    expect(choose(pools, [pending, pending])).toBe('b');
    expect(choose(pools, [pending, claim('y', 24, { [POOL]: 'gone', [TARGET]: 'b' }, { volumeName: 'y' })])).toBe('B');
  });

  test('is not stopped by a claim of an absurd size', () => {
    expect(
      choose([pool('a', 99), pool('b', 20)], [claim('x', '100e1998'), claim('y', '100e1998', { [POOL]: 'a' })]),
    ).toBe('b');
  });

  test('tells sizes apart by one byte beyond what a double holds', () => {
    const fits = (room) =>
      selectPool({
        claim: claim('new', '8Pi'),
        hosts: ['host'],
        antiAffinity: false,
        pools: [pool('a', room)],
        claims: [],
      });
    expect([fits('9007199254740992'), fits('9007199254740993')?.metadata.name]).toEqual([undefined, 'a']);
  });

  test.each([
    ['a required peer bars its pool', REQUIRED, { [REQUIRED]: 'db', [POOL]: 'a' }, 'app', ['b', undefined]],
    ['and the pool that it moves to', REQUIRED, { [REQUIRED]: 'db', [TARGET]: 'a' }, 'app', ['b', undefined]],
    ['a preferred peer bars all but the last', PREFERRED, { [PREFERRED]: 'db', [POOL]: 'a' }, 'app', ['b', 'a']],
    ['the two keys never match', REQUIRED, { [PREFERRED]: 'db', [POOL]: 'a' }, 'app', ['a', 'a']],
    ['nor do two namespaces', REQUIRED, { [REQUIRED]: 'db', [POOL]: 'a' }, 'other', ['a', 'a']],
  ])('%s', (_, key, notes, namespace, expected) => {
    const [pools, peers] = [[pool('a', 99), pool('b', 20)], [claim('peer', 1, notes, { namespace, volumeName: 'v' })]];
    expect([choose(pools, peers, { [key]: 'db' }), choose([pools[0]], peers, { [key]: 'db' })]).toEqual(expected);
    expect(choose(pools, peers, { [key]: 'db' }, false)).toBe('a');
  });
});

describe('a reservation', () => {
  const [pending, bound] = [undefined, 'v'].map((volumeName) => claim('x', 60, { [POOL]: 'a' }, { volumeName }));
  const withLedger = (room, ledger) => ({
    ...pool('a', room),
    metadata: { name: 'a', annotations: { [LEDGER]: ledger } },
  });
  const isHeldAfter = (...steps) =>
    steps.reduce(
      (ledger, [room, seen]) => tidyLedger(withLedger(room, ledger), [seen]),
      reserve(pool('a', 100), [{ claim: pending, size: '60' }]),
    ) !== '';

  test.each([
    [
      'outlasts the binding',
      true,
      [
        [100, bound],
        [100, bound],
      ],
    ],
    [
      'and a refresh from before it',
      true,
      [
        [99, pending],
        [99, bound],
      ],
    ],
    [
      'ends with any refresh after it',
      false,
      [
        [100, bound],
        [99, bound],
      ],
    ],
    [
      'or if the capacity has fallen by its size already',
      false,
      [
        [40, pending],
        [40, bound],
      ],
    ],
  ])('%s', (_, held, steps) => expect(isHeldAfter(...steps)).toBe(held));

  test.each([
    ['is not ended by a fall from before its promise', 200, 100, 100, ['app-old', 'app-x']],
    ['is ended by its own fall, after a rise', 20, 100, 40, ['app-old']],
  ])('beside an older one %s', (_, first, second, last, left) => {
    const old = claim('old', 1, { [POOL]: 'a' });
    const both = reserve(withLedger(second, reserve(pool('a', first), [{ claim: old, size: '1' }])), [
      { claim: pending, size: '60' },
    ]);
    expect(Object.keys(JSON.parse(tidyLedger(withLedger(last, both), [old, bound])).entries)).toEqual(left);
  });

  test('does not share one fall with another', () => {
    const other = claim('y', 60, { [POOL]: 'a' }, { volumeName: 'w' });
    const both = reserve(
      pool('a', 200),
      [bound, other].map((one) => ({ claim: one, size: '60' })),
    );
    const once = tidyLedger(withLedger(140, both), [bound, other]);
    expect([Object.keys(JSON.parse(once).entries), tidyLedger(withLedger(140, once), [bound, other])]).toEqual([
      ['app-y'],
      once,
    ]);
    expect(tidyLedger(withLedger(80, both), [bound, other])).toBe('');
  });

  test('is made again from its claim if someone spoils the ledger', () => {
    expect(JSON.parse(tidyLedger(withLedger(100, '{"entries":'), [pending])).entries).toEqual({
      'app-x': { claim: 'app/x', bytes: '60', before: '100' },
    });
  });
});

test("a pool's volumes leave out a claim with none, and one whose PV belongs to its namesake", () => {
  const [ours, namesake] = ['app', 'other'].map((namespace) =>
    claim('data-0', 1, { [POOL]: 'a' }, { namespace, volumeName: 'v' }),
  );
  const claims = [
    namesake,
    ours,
    claim('unbound', 1, { [POOL]: 'a' }),
    claim('lost', 1, { [POOL]: 'a' }, { volumeName: 'gone' }),
  ];
  const pv = volume('v', 1, ours);
  expect(volumesOnPool('a', claims, [pv])).toEqual({ found: [{ claim: ours, volume: pv }], missing: ['gone'] });
});

describe('the planner', () => {
  test('finds the plan that worst-fit decreasing misses, and says so if it may not search', () => {
    const drain = drainOf([50, 40, 30], [pool('a', 75), pool('b', 55)]);
    expect(poolsOf(planDrain(drain))).toBe('v0:b v1:a v2:a');
    expect(planDrain({ ...drain, searchSteps: 0 })).toMatchObject({
      outcome: 'GaveUp',
      reason: expect.stringMatching(/gave up.*app\/c2/),
    });
    expect(planDrain(drainOf([50, 40, 30], [pool('a', 70), pool('b', 55)])).reason).toMatch(/no plan exists.*app\/c2/);
  });

  test("gives worst-fit's plan when there is one, whatever the order of its input", () => {
    const drain = drainOf([10, 10, 10], [pool('a', 99), pool('b', 99)]);
    const reversed = { ...drain, pools: drain.pools.toReversed(), claims: drain.claims.toReversed() };
    expect([drain, reversed].map((one) => poolsOf(planDrain(one)))).toEqual(Array(2).fill('v0:a v1:b v2:a'));
  });

  test('never picks the source or a vsan-sna pool, nor room that a move has been promised', () => {
    const moving = claim('x', 95, { [POOL]: 'other', [TARGET]: 'a' }, { volumeName: 'x' });
    expect(planDrain(drainOf([10], [pool('sna', 99, { type: 'vsan-sna' }), pool('a', 99)], [moving])).outcome).toBe(
      'NoPlanExists',
    );
  });

  test("goes by the PV's size, and keeps namesakes of two namespaces apart", () => {
    const notes = { [REQUIRED]: 'db' };
    const drain = drainOf(
      ['app', 'other'].map((namespace) => ({ size: 10, name: 'data-0', namespace, notes })),
      [pool('a', 21)],
    );
    expect(poolsOf(planDrain(drain))).toBe('v0:a v1:a');
    drain.volumes[0].spec.capacity.storage = '11';
    expect(planDrain(drain).outcome).toBe('NoPlanExists');
  });

  test('keeps preferred peers apart in a search too, if it can', () => {
    const apart = { size: 20, notes: { [PREFERRED]: 'db' } };
    const plan = planDrain(drainOf([50, 40, 30, apart, apart, 20], [pool('a', 71), pool('b', 51), pool('c', 62)]));
    expect(plan.outcome).toBe('Planned');
    expect(plan.moves[3].pool).not.toBe(plan.moves[4].pool);
  });

  test.each([
    [{ type: '' }, 'lacks the label'],
    [{ type: 'vsan-sna' }, 'only vsanD'],
    [{ hosts: [] }, 'no accessible node'],
  ])('refuses a source with %j', (options, reason) => {
    expect(planDrain({ ...drainOf([], []), source: pool('old', 1, options) }).reason).toContain(reason);
  });

  test('a long search pauses every so many steps, and stops at its bound', () => {
    // Even sizes cannot fill an odd room, which no bound sees.
    const sizes = Array.from({ length: 40 }, (_, at) => 2 * (500 + at * at));
    const room = sizes.reduce((sum, size) => sum + size) / 4 + 1;
    const slices = planning({
      ...drainOf(
        sizes,
        [1, 1, -1, -1].map((odd, at) => pool(`p${at}`, room + odd)),
      ),
      searchSteps: 1_000_000,
    });
    let [pauses, next] = [0, slices.next()];
    for (; !next.done; next = slices.next()) pauses += 1;
    expect([next.value.outcome, pauses >= 45]).toEqual(['GaveUp', true]);
  });

  test('has a plan exactly when brute force has one, and every plan keeps the rules', () => {
    const group = fc.constantFrom(undefined, undefined, 'x', 'y');
    const volumes = fc.array(
      fc.record({
        size: fc.integer({ min: 0, max: 12 }),
        className: fc.constantFrom('direct', 'direct', 'gold'),
        required: group,
        preferred: group,
      }),
      { maxLength: 7, size: 'max' },
    );
    const targets = fc.array(fc.record({ room: fc.integer({ min: 0, max: 25 }), gold: fc.boolean(), peer: group }), {
      maxLength: 4,
      size: 'max',
    });
    const seen = new Set();
    fc.assert(
      fc.property(volumes, targets, (wanted, bins) => {
        const isValid = (choice: number[]) =>
          choice.every((bin, at) => {
            const mates = wanted.filter((_, other) => choice[other] === bin);
            const { className, required } = wanted[at];
            return (
              mates.reduce((sum, { size }) => sum + size, 0) < bins[bin].room &&
              (className === 'direct' || bins[bin].gold) &&
              (!required ||
                (required !== bins[bin].peer && mates.filter((mate) => mate.required === required).length === 1))
            );
          });
        const exists = (choice: number[]) =>
          isValid(choice) && (choice.length === wanted.length || bins.some((_, bin) => exists([...choice, bin])));
        const drain = drainOf(
          wanted.map(({ required, preferred, ...rest }) => ({
            ...rest,
            notes: { ...(required && { [REQUIRED]: required }), ...(preferred && { [PREFERRED]: preferred }) },
          })),
          bins.map(({ room, gold }, at) => pool(String(at), room, { classes: gold ? ['direct', 'gold'] : ['direct'] })),
          bins.flatMap(({ peer }, at) =>
            peer ? claim(`peer${at}`, 5, { [POOL]: String(at), [REQUIRED]: peer }, { volumeName: 'x' }) : [],
          ),
        );
        const { outcome, moves } = planDrain(drain);
        expect(outcome).toBe(exists([]) ? 'Planned' : 'NoPlanExists');
        seen.add(`${outcome} ${planDrain({ ...drain, searchSteps: 0 }).outcome}`);
        if (outcome === 'Planned')
          expect(isValid(wanted.map((_, at) => Number(moves.find((move) => move.volume === `v${at}`).pool)))).toBe(
            true,
          );
      }),
      { seed: 6, numRuns: 4000 },
    );
    expect([...seen]).toEqual(expect.arrayContaining(['Planned GaveUp', 'NoPlanExists GaveUp']));
  });
});
