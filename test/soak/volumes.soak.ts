import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, eventually, startCluster } from '../support/cluster.js';
import { FINALIZER, NAMESPACE, SIZE } from '../volume-ownership/Volume.js';
import { Havoc } from './Havoc.js';
import { Observer } from './Observer.js';

const setting = (name: string, usual: number) => Number(process.env[`SOAK_${name}`] ?? usual);
const [VOLUMES, EDITS, ROUNDS, SEED] = [
  setting('VOLUMES', 200),
  setting('EDITS', 2000),
  setting('ROUNDS', 2),
  setting('SEED', 1),
];
/** Edits go on at this pace through each fault and what follows it. */
const SECONDS_FOR_A_FAULT = 12;

let cluster: Cluster, havoc: Havoc, observer: Observer;
afterAll(async () => {
  await observer?.stop();
  await havoc?.stop();
  await cluster?.stop();
});

test(`${VOLUMES} volumes come through ${EDITS} edits and ${ROUNDS} of each fault (seed ${SEED})`, async () => {
  cluster = await startCluster(undefined, ['volume-ownership']);
  const { client, kind } = cluster;
  await (havoc = new Havoc(cluster)).start();
  for (let index = 0; index < VOLUMES; index += 1)
    await client.create(kind('PersistentVolumeClaim'), {
      metadata: { namespace: 'default', name: `claim-${index}` },
      spec: SIZE,
    });
  let ids: string[];
  await eventually(async () => {
    const { items } = await client.list(kind('CsiVolumeInfo'), { namespace: NAMESPACE });
    ids = items.sort((a, b) => a.spec.pvcName.localeCompare(b.spec.pvcName)).map(({ spec }) => spec.volumeID);
    expect(ids).toHaveLength(VOLUMES);
  }, 180_000);
  observer = new Observer(cluster, ids);

  const names = Object.keys(havoc.faults);
  const faults = fc
    .sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed: SEED, numRuns: ROUNDS })
    .flat();
  const edits = fc.sample(fc.tuple(fc.nat(VOLUMES - 1), fc.constantFrom('vm-1', 'vm-1', 'vm-1', 'vm-1', 'vm-2')), {
    seed: SEED,
    numRuns: EDITS,
    unbiased: true,
  });
  const wanted = ids.map(() => new Set<string>());
  const edit = async ([index, vm]) => {
    if (!wanted[index].delete(vm)) wanted[index].add(vm);
    const vms = [...wanted[index]].map((vmName) => ({ vmName }));
    await eventually(
      () =>
        client.patch(
          kind('CsiVolumeInfo'),
          { namespace: NAMESPACE, name: `cns-volume-${ids[index]}` },
          { spec: { vms } },
        ),
      120_000,
    );
  };
  const share = Math.ceil(EDITS / faults.length);
  for (const [round, fault] of faults.entries()) {
    const editing = async () => {
      for (const one of edits.slice(round * share, (round + 1) * share))
        await Promise.all([edit(one), sleep((SECONDS_FOR_A_FAULT * 1000) / share)]);
    };
    process.stderr.write(`${round + 1}/${faults.length}: ${fault}\n`);
    const judged = observer.judged;
    await Promise.all([havoc.faults[fault](), editing()]);
    await eventually(() => expect(observer.judged).toBeGreaterThan(judged));
  }

  await eventually(async () => {
    const { infos, disks } = await observer.snapshot();
    for (const [index, id] of ids.entries()) {
      const [{ metadata, status }, out] = [infos.get(id), wanted[index].size > 0];
      expect({ id, status, finalizers: metadata.finalizers, disk: disks.get(id) }).toMatchObject({
        status: {
          ownership: out ? 'VMManaged' : 'CSIManaged',
          phase: 'Succeeded',
          observedGeneration: metadata.generation,
        },
        finalizers: out ? [FINALIZER] : undefined,
        disk: { inCatalog: !out, pending: false },
      });
    }
  }, 360_000);
  const calls = await (await fetch(`${cluster.dev.info.simulator}/calls`)).json();
  const handOvers = calls.filter(({ method }) => method === 'CnsUnregisterVolumeEx').length;
  process.stderr.write(
    `${handOvers} unregisters, ${havoc.restarts} restarts, ${observer.judged} judgements (${observer.judgedOut} with the disk out)\n`,
  );
  expect([...observer.violations]).toEqual([]);
  expect(havoc.logs).toContain('got no reply');
  expect(observer.judgedOut).toBeGreaterThan(0);
  expect(havoc.restarts).toBeGreaterThanOrEqual(3 * ROUNDS);
}, 3_600_000);
