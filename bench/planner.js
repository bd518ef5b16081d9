// The share of feasible drains that get a plan, beside worst-fit decreasing. Each is built around a plan, so it has one.
import fc from 'fast-check';
import { planDrain } from 'kube-interlock/storage-placement';
import { REQUIRED, drainOf, pool } from '../test/storage-placement/objects.js';

const INSTANCES = 200;
const MIB = 2 ** 20;

/** Each pool has room for its own volumes and `slack` more. With `grouped`, the nth volumes of all pools are peers. */
function instances(volumes, pools, slack, [min, max], grouped, seed) {
  const even = (options) => fc.noBias(fc.integer(options));
  const placed = fc.record({ size: even({ min: min * 1024, max: max * 1024 }), bin: even({ min: 0, max: pools - 1 }) });
  return fc
    .sample(fc.array(placed, { minLength: volumes, maxLength: volumes }), { seed, numRuns: INSTANCES })
    .map((drawn) => {
      const all = drawn.map(({ size, bin }, at) => ({ size: size * MIB, bin: at < pools ? at : bin }));
      const on = (bin) => all.filter((one) => one.bin === bin);
      const roomOf = (bin) => Math.floor(on(bin).reduce((sum, { size }) => sum + size, 0) * (1 + slack)) + 1;
      const notesOf = (one) => (grouped ? { [REQUIRED]: `group-${on(one.bin).indexOf(one)}` } : {});
      return drainOf(
        all.map((one) => ({ size: one.size, notes: notesOf(one) })),
        Array.from({ length: pools }, (_, bin) => pool(`pool-${bin}`, roomOf(bin))),
      );
    });
}

console.log('volumes pools slack  instances  worst-fit  ours    slowest');
for (const [volumes, pools] of [
  [10, 4],
  [20, 4],
  [20, 8],
  [40, 8],
]) {
  for (const slack of [0, 0.001, 0.01, 0.05, 0.2]) {
    const kinds = [
      [1, 100],
      [40, 60],
    ].flatMap((sizes) => [false, true].map((grouped) => [sizes, grouped]));
    const all = kinds.flatMap(([sizes, grouped], seed) =>
      instances(volumes, pools, slack, sizes, grouped, seed).slice(0, volumes > 20 ? 5 : INSTANCES),
    );
    let slowest = 0;
    const share = (options) => {
      const solved = all.filter((drain) => {
        const began = performance.now();
        const { outcome } = planDrain({ ...drain, ...options });
        slowest = Math.max(slowest, performance.now() - began);
        if (outcome === 'NoPlanExists') throw new Error('a feasible drain was called impossible');
        return outcome === 'Planned';
      });
      return `${((100 * solved.length) / all.length).toFixed(1)}%`;
    };
    const cells = [
      volumes,
      pools,
      `${slack * 100}%`,
      all.length,
      share({ searchSteps: 0 }),
      share({}),
      `${slowest.toFixed(0)} ms`,
    ];
    console.log(cells.map((cell, at) => String(cell).padEnd([8, 6, 7, 11, 11, 8, 0][at])).join(''));
  }
}
