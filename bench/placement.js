// One placement among 1,000 pools and 10,000 claims: the choice alone, and the whole call against a real API server.
import { setTimeout as sleep } from 'node:timers/promises';
import { selectPool } from 'kube-interlock/storage-placement';
import { connect } from '../test/storage-placement/client.js';
import { POOL, claim, pool, storageClass } from '../test/storage-placement/objects.js';
import { inBatches, timeEach, withCluster } from './benchCluster.js';

const [POOLS, CLAIMS, CALLS] = [1000, 10_000, 250];
// Every pool is a candidate and every claim is pending on one, which is the most that a choice can have to count.
const hosts = Array.from({ length: POOLS / 10 }, (_, at) => `host-${at}`);
const pools = Array.from({ length: POOLS }, (_, at) =>
  pool(`pool-${at}`, `${500 + at}Gi`, { hosts: [hosts[at % hosts.length]] }),
);
const claims = Array.from({ length: CLAIMS }, (_, at) => claim(`old-${at}`, '1Gi', { [POOL]: `pool-${at % POOLS}` }));
const fresh = (at) => claim(`new-${at}`, '10Gi');
const asNew = (object) => ({ ...object, metadata: { ...object.metadata, uid: undefined } });

const choice = await timeEach(
  CALLS,
  (at) => selectPool({ claim: fresh(at), hosts, antiAffinity: true, pools, claims }).kind,
);
console.log(`selectPool alone, all claims pending: ${choice.text}`);

await withCluster(
  'storage-placement',
  async ({ cluster, client, kind, create }) => {
    await create('Namespace', { metadata: { name: 'app' } });
    await create('StorageClass', storageClass('direct'));
    await inBatches(POOLS, (at) => create('StoragePool', pools[at]));
    await inBatches(CLAIMS, (at) => create('PersistentVolumeClaim', asNew(claims[at])));
    await inBatches(2 * CALLS, (at) => create('PersistentVolumeClaim', asNew(fresh(at))));
    await cluster.startController();
    const grpc = connect(cluster.info.grpc);
    const measure = async (what, first) => {
      // For the ledgers to catch up.
      await sleep(20_000);
      const place = await timeEach(CALLS, async (at) => {
        if (!(await grpc.place('app', `new-${first + at}`, hosts))) throw new Error('a claim was not placed');
      });
      const requests = await timeEach(CALLS, async (at) => {
        const [name, note] = [
          { namespace: 'app', name: `new-${first + at}` },
          { metadata: { annotations: { bench: what } } },
        ];
        await client.get(kind('PersistentVolumeClaim'), name);
        await client.patch(kind('StoragePool'), { name: `pool-${at}` }, note);
        await client.patch(kind('PersistentVolumeClaim'), name, note);
      });
      console.log(`the gRPC call, all claims ${what}: ${place.text}`);
      console.log(
        `  ${(place.median / requests.median).toFixed(1)} times its one read and two writes alone (${requests.text})`,
      );
    };
    await measure('pending', 0);
    const bound = { status: { phase: 'Bound' } };
    await inBatches(CLAIMS, (at) =>
      client.patch(kind('PersistentVolumeClaim'), claims[at].metadata, bound, { subresource: 'status' }),
    );
    await inBatches(POOLS, (at) =>
      client.patch(kind('StoragePool'), pools[at].metadata, {
        status: { capacity: { allocatableSpace: `${490 + at}Gi` } },
      }),
    );
    await measure('bound', CALLS);
    grpc.stub.close();
  },
  // With no binder, the claims keep the phase that they are given.
  { controllerManagerFlags: ['--controllers=-persistentvolume-binder-controller'] },
);
