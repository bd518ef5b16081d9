// Many claim transfers at once, against one alone, on a control plane with its default binder.
import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../dist/lib/src/dev/waitFor.js';
import { EVENTS } from '../dist/lib/src/runtime/observability/EventRecorder.js';
import { withCluster } from './benchCluster.js';

const COUNT = 200;
let bench;

const list = async (kind, namespace) => (await bench.client.list(bench.kind(kind), { namespace })).items;
const create = (kind, metadata, spec) => bench.create(kind, { metadata, spec });
const allIn = (phase, kind, namespace, count) =>
  waitFor(
    `${count} of ${kind} to be ${phase}`,
    async () => (
      await sleep(250),
      (await list(kind, namespace)).filter(({ status }) => status?.phase === phase).length === count
    ),
    { timeoutMs: 600_000 },
  );

async function transfer(count, round) {
  const [from, to] = [`from-${round}`, `to-${round}`];
  const each = (make) => Promise.all(Array.from({ length: count }, (_, index) => make(`data-${index}`)));
  const kind = 'PersistentVolumeClaim';
  for (const name of [from, to]) await create('Namespace', { name });
  await each((name) =>
    create(
      kind,
      { namespace: from, name },
      { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
    ),
  );
  await allIn('Bound', kind, from, count);
  const volumes = async (namespace) => (await list(kind, namespace)).map(({ spec }) => spec.volumeName).join();
  const before = await volumes(from);
  await each((name) =>
    create(
      'StorageTransferApproval',
      { namespace: from, name },
      { source: { kind, name }, targetNamespace: to, requestName: name },
    ),
  );
  const began = performance.now();
  await each((name) =>
    create(
      'StorageTransferRequest',
      { namespace: to, name },
      { source: { kind, namespace: from, name }, approvalName: name },
    ),
  );
  await allIn('Complete', 'StorageTransferRequest', to, count);
  const seconds = (performance.now() - began) / 1000;
  if ((await volumes(to)) !== before) throw new Error('the targets do not have the volumes of the sources');
  return seconds;
}

await withCluster('namespace-transfer', async (started) => {
  bench = started;
  await bench.cluster.startController();
  const alone = [];
  for (let round = 0; round < 5; round += 1) alone.push(await transfer(1, round));
  const [one, many] = [Math.min(...alone), await transfer(COUNT, 'all')];
  const { items: events } = await bench.client.list(EVENTS);
  const complaints = events.filter(({ reason }) => ['ClaimMisbound', 'ClaimLost'].includes(reason)).length;
  const retained = (await list('PersistentVolume')).filter(
    ({ spec }) => spec.persistentVolumeReclaimPolicy !== 'Delete',
  ).length;
  console.log(`1 transfer, five times: ${one.toFixed(1)} to ${Math.max(...alone).toFixed(1)} s`);
  console.log(`${COUNT} at once: all Complete in ${many.toFixed(1)} s, ${(many / one).toFixed(0)} times the fastest`);
  console.log(`${complaints} ClaimMisbound or ClaimLost events, ${retained} policies not restored`);
  if (complaints + retained > 0) process.exitCode = 1;
});
