// `npm run bench`: volume ownership beside a hand-written Go controller and a bare client. docs/performance.md has the method.
import { writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { Command } from 'commander';
import { withCluster } from '../benchCluster.js';
import { chartOf } from './chart.js';
import { buildPeer, withContender } from './contenders.js';
import { SPENDERS, profile } from './cpu.js';
import { floor } from './floor.js';
import { timeGuard } from './guard.js';
import { cycle } from './load.js';
import { Report, median, percentile } from './Report.js';
import { Site } from './Site.js';

const SIZES = {
  full: {
    rounds: 3,
    volumes: 2000,
    warmUp: 300,
    unloaded: 1000,
    withVms: 500,
    small: 5000,
    resident: 10_000,
    large: 50_000,
  },
  quick: { rounds: 1, volumes: 40, warmUp: 10, unloaded: 10, withVms: 10, small: 80, resident: 100, large: 160 },
};
/** They would watch or resync every volume, on the cores that the contenders share. */
const IDLE = [
  'garbage-collector',
  'resourcequota',
  'persistentvolume-binder',
  'persistentvolume-protection',
  'persistentvolumeclaim-protection',
];
const COUNTED = 20;
const NAMES = { interlock: 'Interlock', peer: 'the peer' };

const { quick, json, chart } = new Command('npm run bench --')
  .option('--quick', 'small sizes and one round, to see that it works')
  .option('--json <file>', 'also write { measures: [{ name, value, target, met }] }')
  .option('--chart <file>', 'also draw where the CPU goes, as SVG')
  .parse()
  .opts();
const sizes = SIZES[quick ? 'quick' : 'full'];
const report = new Report();
const count = (number) => number.toLocaleString('en-US');

/** The peer has its own, as our annotations would make its writes dearer. */
function volumesOf(name, site) {
  return name === 'peer' ? site.volumes.slice(sizes.volumes, 2 * sizes.volumes) : site.volumes.slice(0, sizes.volumes);
}

async function measureStart(site) {
  // The first start also issues the webhook's certificate.
  await withContender('interlock', site, () => undefined);
  const seconds = [];
  while (seconds.length < sizes.rounds)
    seconds.push(await withContender('interlock', site, ({ readySeconds }) => readySeconds));
  report.add('Start to ready, empty cluster (s)', seconds, 'under', 1.5);
}

async function countRequests(site) {
  const perCycle = async (name, { quiet }) => {
    const volumes = volumesOf(name, site).slice(0, COUNTED);
    const counts = await site.requestsDuring(() => cycle(site, volumes, { width: 1, pauseMs: 10 }).then(quiet));
    return Object.fromEntries(Object.entries(counts).map(([what, total]) => [what, total / COUNTED]));
  };
  const twoCycles = (name) =>
    withContender(name, site, async (running) => [await perCycle(name, running), await perCycle(name, running)]);
  const [first, later] = await twoCycles('interlock');
  const [, peer] = await twoCycles('peer');
  report.add("API writes in a volume's first cycle", first.writes, 'at most', 5);
  report.add('API writes in a later cycle', later.writes, 'at most', 4);
  report.add('API reads in a cycle, beyond list and watch', Math.max(first.gets, later.gets), 'at most', 0);
  report.add('API writes in a later cycle, the peer', peer.writes);
  report.add('SOAP calls in a cycle, Interlock', later.cnsCalls);
  report.add('SOAP calls in a cycle, the peer', peer.cnsCalls);
}

async function takeTurn(name, site) {
  const volumes = volumesOf(name, site);
  if (name === 'floor') return profile(volumes.length, () => floor(site, volumes));
  return withContender(name, site, async () => {
    await cycle(site, volumes.slice(0, sizes.warmUp));
    const loaded = await profile(volumes.length, () => cycle(site, volumes));
    const { greenMs } = await cycle(site, volumes.slice(0, sizes.unloaded), { width: 1, pauseMs: 20 });
    return { ...loaded, median: median(greenMs), p99: percentile(greenMs, 0.99) };
  });
}

async function race(site) {
  const results = { interlock: [], peer: [], floor: [] };
  // These loads also give every volume its first cycle, so that the rounds are alike.
  const ours = volumesOf('interlock', site);
  const guardMs = await withContender('interlock', site, () => timeGuard(site, ours[0], () => cycle(site, ours)));
  await withContender('peer', site, () => cycle(site, volumesOf('peer', site)));
  for (let round = 0; round < sizes.rounds; round += 1) {
    // Each has each place in the order once.
    for (const name of [0, 1, 2].map((place) => Object.keys(results)[(place + round) % 3]))
      results[name].push(await takeTurn(name, site));
  }
  const of = (name, key) => results[name].map((result) => result[key]);
  const against = (name, key) => of('interlock', key).map((value, round) => value / of(name, key)[round]);
  const bars = Object.entries({ ...NAMES, floor: 'the floor' }).map(([name, shown]) => {
    const perSecond = report.add(`Cycles a second over ${count(ours.length)} volumes, ${shown}`, of(name, 'perSecond'));
    const cpuOf = (program) => report.add(`  CPU for a cycle of ${shown}, in ${program} (ms)`, of(name, program));
    return { name: shown, perSecond, spent: Object.fromEntries(SPENDERS.map((program) => [program, cpuOf(program)])) };
  });
  if (chart) writeFileSync(chart, chartOf(bars));
  report.add('Cycles a second, against the peer', against('peer', 'perSecond'), 'at least', 1);
  report.add('Cycles a second, against the floor', against('floor', 'perSecond'), 'at least', 0.75);
  for (const key of ['median', 'p99']) {
    for (const [name, shown] of Object.entries(NAMES))
      report.add(`Edit to green, ${key}, ${shown} (ms)`, of(name, key));
    report.add(`Edit to green, ${key}, against the peer`, against('peer', key), 'at most', 1.25);
  }
  report.add('Guard latency p99 while saturated (ms)', percentile(guardMs, 0.99), 'under', 25);
}

async function measureScale(site) {
  const restart = (name) =>
    withContender(name, site, ({ readySeconds, megabytes }) => ({ readySeconds, megabytes: megabytes() }));
  await site.growTo(sizes.small);
  const small = await restart('interlock');

  await site.growTo(sizes.resident);
  // A volume that a VM has is at rest too.
  await withContender('interlock', site, () => cycle(site, site.volumes.slice(-sizes.withVms), { comeBack: false }));
  let resident;
  const { writes, cnsCalls } = await site.requestsDuring(async () => (resident = await restart('interlock')));
  report.add(`API writes at a restart over ${count(sizes.resident)} volumes`, writes, 'at most', 0);
  report.add('SOAP calls at that restart, for each volume', cnsCalls / sizes.resident, 'under', 0.1);
  report.add(`Resident memory, ${count(sizes.resident)} volumes, Interlock (MB)`, resident.megabytes, 'at most', 250);
  report.add(`Resident memory, ${count(sizes.resident)} volumes, the peer (MB)`, (await restart('peer')).megabytes);
  for (const [name, shown] of Object.entries(NAMES)) {
    const afterLoad = ({ megabytes }) => cycle(site, volumesOf(name, site)).then(megabytes);
    report.add(
      `The same after ${count(sizes.volumes)} cycles, ${shown} (MB)`,
      await withContender(name, site, afterLoad),
    );
  }

  await site.growTo(sizes.large);
  const large = await restart('interlock');
  for (const [key, what] of Object.entries({ readySeconds: 'time to ready', megabytes: 'memory' }))
    report.add(
      `Growth of ${what}, ${count(sizes.small)} to ${count(sizes.large)} volumes`,
      large[key] / small[key],
      'at most',
      12,
    );
}

buildPeer();
console.log(
  `${cpus().length} cores of ${cpus()[0].model}, Node.js ${process.version}${quick ? '. A quick run proves no target.' : ''}`,
);
await withCluster(
  'volume-ownership',
  async (parts) => {
    const site = new Site(parts);
    try {
      await measureStart(site);
      await site.growTo(2 * sizes.volumes);
      await countRequests(site);
      await race(site);
      await measureScale(site);
    } finally {
      await site.vSphere.close();
    }
  },
  { controllerManagerFlags: [`--controllers=${IDLE.map((name) => `-${name}-controller`).join(',')}`] },
);
if (json) writeFileSync(json, `${JSON.stringify({ measures: report.measures }, null, 2)}\n`);
