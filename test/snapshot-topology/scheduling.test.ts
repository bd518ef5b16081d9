import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { type Cluster, EVENTS, eventually, startCluster } from '../support/cluster.js';
import { INTERLOCK, start } from '../support/interlock.js';

// The scheduler is real. The nodes have no kubelet, and the tests or a stand-in play the snapshot controller.
const AFFINITY = 'interlock.dev/node-affinity';
const HOSTNAME = 'kubernetes.io/hostname';
const NODES = Array.from({ length: 300 }, (_, at) => `node-${at}`);
const it = test.concurrent;
const namespace = 'default';
let cluster: Cluster;

const on = (...values: string[]) => [{ matchLabelExpressions: [{ key: HOSTNAME, values }] }];
const nodeOf = (name: string) => ({
  metadata: { name, labels: { [HOSTNAME]: name, 'interlock.dev/stand-in': 'true' } },
  status: { capacity: { pods: 110 } },
});
const get = (kind: string, name: string) => cluster.client.get(cluster.kind(kind), { namespace, name });
const patch = (kind: string, name: string, body, subresource?: string) =>
  cluster.client.patch(cluster.kind(kind), { namespace, name }, body, { subresource });
function create(kind: string, name: string, body, annotations = {}) {
  const { apiVersion, namespaced } = cluster.kind(kind);
  return cluster.client.create(cluster.kind(kind), {
    apiVersion,
    kind,
    metadata: { name, annotations, ...(namespaced && { namespace }) },
    ...body,
  });
}
const post = (body, url = cluster.dev.info.extender) =>
  fetch(url, { method: 'POST', body: typeof body === 'string' ? body : JSON.stringify(body) });

beforeAll(async () => {
  cluster = await startCluster(undefined, ['snapshot-topology']);
  await Promise.all(NODES.map((name) => create('Node', name, nodeOf(name))));
  await create('StorageClass', 'late', { provisioner: 'example.com/none', volumeBindingMode: 'WaitForFirstConsumer' });
  await cluster.dev.startController([`--kubeconfig=${cluster.kubeconfig}`]);
  await eventually(async () =>
    expect((await cluster.client.list(cluster.kind('Node'))).items.filter(({ spec }) => spec.taints)).toEqual([]),
  );
});
afterAll(() => cluster?.stop());

/** A claim, a pod, a snapshot and a content, which all have one name. */
class Restore {
  readonly name = `r${randomBytes(4).toString('hex')}`;
  readonly volume = { name: this.name, persistentVolumeClaim: { claimName: this.name } };
  readonly claimSpec = {
    storageClassName: 'late',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
    dataSource: { apiGroup: 'snapshot.storage.k8s.io', kind: 'VolumeSnapshot', name: this.name },
  };

  static async of(contentSpec, annotations = {}, claimSpec = {}) {
    const restore = new Restore();
    await Promise.all([restore.content(contentSpec, annotations), restore.snapshot(), restore.claim(claimSpec)]);
    return restore;
  }

  claim(spec = {}) {
    return create('PersistentVolumeClaim', this.name, { spec: { ...this.claimSpec, ...spec } });
  }

  async snapshot(status: object = { boundVolumeSnapshotContentName: this.name, readyToUse: true }) {
    await create('VolumeSnapshot', this.name, { spec: { source: { volumeSnapshotContentName: this.name } } });
    await patch('VolumeSnapshot', this.name, { status }, 'status');
  }

  content(spec = {}, annotations = {}) {
    const usual = {
      driver: 'any',
      deletionPolicy: 'Retain',
      source: { snapshotHandle: 'h' },
      volumeSnapshotRef: { namespace, name: this.name },
    };
    return create('VolumeSnapshotContent', this.name, { spec: { ...usual, ...spec } }, annotations);
  }

  pod(spec = {}) {
    return create('Pod', this.name, {
      spec: { containers: [{ name: 'app', image: 'app' }], volumes: [this.volume], ...spec },
    });
  }

  async selectedNode(claim = this.name) {
    return (await get('PersistentVolumeClaim', claim))?.metadata.annotations?.['volume.kubernetes.io/selected-node'];
  }

  goesTo(node, claim?: string) {
    return eventually(async () => expect(await this.selectedNode(claim)).toEqual(node));
  }

  async isHeld(reason: string) {
    await eventually(async () =>
      expect((await get('Pod', this.name)).status).toMatchObject({
        phase: 'Pending',
        conditions: [{ reason: 'Unschedulable', message: expect.stringContaining(reason) }],
      }),
    );
    expect(await this.selectedNode()).toBeUndefined();
  }

  async filter(nodes: object) {
    return (
      await post({
        Pod: { metadata: { namespace, name: this.name }, spec: { volumes: [this.volume] } },
        Nodes: null,
        NodeNames: null,
        ...nodes,
      })
    ).json();
  }
}

async function warningsOf(name: string) {
  const { items } = await cluster.client.list(EVENTS, { fieldSelector: `regarding.name=${name},type=Warning` });
  return items.map(({ reason }) => reason).filter((reason) => reason.startsWith('Snapshot'));
}

describe('the scheduler', () => {
  it('finds the one node among hundreds, by either field and by the annotation', async () => {
    const restores = [
      await Restore.of({ nodeAffinity: on('node-7') }),
      await Restore.of({ accessibleTopology: on('node-107') }),
      await Restore.of({}, { [AFFINITY]: JSON.stringify(on('node-207')) }),
    ];
    for (const restore of restores) await restore.pod();
    await Promise.all(['node-7', 'node-107', 'node-207'].map((node, at) => restores[at].goesTo(node)));
    for (const { name } of restores)
      expect(JSON.stringify((await get('Pod', name)).status)).not.toContain('cannot restore');
  });

  it('holds a pod until its snapshot exists, is bound, points back and is ready, and tries again at each step', async () => {
    const r = new Restore();
    await r.claim();
    await r.pod();
    await r.isHeld(`waiting for the VolumeSnapshot default/${r.name} to exist`);
    await r.snapshot({});
    await r.isHeld('to be bound');
    await patch('VolumeSnapshot', r.name, { status: { boundVolumeSnapshotContentName: r.name } }, 'status');
    await r.isHeld(`VolumeSnapshotContent ${r.name} of default/${r.name} to exist`);
    await r.content({ volumeSnapshotRef: { namespace, name: r.name, uid: 'earlier' } });
    await r.isHeld('to point back');
    await patch('VolumeSnapshotContent', r.name, { spec: { volumeSnapshotRef: { uid: null } } });
    await r.isHeld('to be ready');
    await patch('VolumeSnapshot', r.name, { status: { readyToUse: true } }, 'status');
    await r.goesTo(expect.any(String));
  });

  it("holds an ephemeral volume's pod on unreadable terms, says why, and lets it go once they are mended", async () => {
    const r = await Restore.of({}, { [AFFINITY]: '[{"matchExpressions":[]}]' });
    await r.pod({ volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: r.claimSpec } } }] });
    await r.isHeld(`its annotation ${AFFINITY} is not a list of terms`);
    await patch('VolumeSnapshotContent', r.name, {
      metadata: { annotations: { [AFFINITY]: JSON.stringify(on('node-3')) } },
    });
    await r.goesTo('node-3', `${r.name}-scratch`);
  });

  it('takes a node that suits every claim of the pod', async () => {
    const [one, other] = [
      await Restore.of({ nodeAffinity: on('node-1', 'node-2') }),
      await Restore.of({ nodeAffinity: on('node-4') }),
    ];
    await one.pod({ volumes: [one.volume, other.volume] });
    await one.isHeld(`2 node(s) cannot restore the VolumeSnapshot default/${other.name}`);
    await patch('VolumeSnapshotContent', other.name, { spec: { nodeAffinity: on('node-4', 'node-2') } });
    await one.goesTo('node-2');
  });

  it("leaves a pod Pending, and no volume made, if its selector names another node than the snapshot's source had", async () => {
    const examples = ['original', 'restore'].flatMap((name) => ['-f', `examples/snapshot-topology/${name}.yaml`]);
    expect(await cluster.kubectl('apply', ...examples)).toMatchObject({ status: 0 });
    await eventually(async () =>
      expect((await get('Pod', 'reader')).status.conditions[0].message).toContain(
        '1 node(s) cannot restore the VolumeSnapshot default/nightly',
      ),
    );
    const content = await get(
      'VolumeSnapshotContent',
      (await get('VolumeSnapshot', 'nightly')).status.boundVolumeSnapshotContentName,
    );
    expect(JSON.parse(content.metadata.annotations[AFFINITY])).toEqual(on('node-a'));
    expect((await get('Pod', 'reader')).status.phase).toBe('Pending');
    expect(
      (await get('PersistentVolumeClaim', 'restored')).metadata.annotations['volume.kubernetes.io/selected-node'],
    ).toBeUndefined();
    expect(await (await fetch(`${cluster.dev.info.simulator}/volumes`)).json()).toHaveLength(1);
  });
});

describe('the tables', () => {
  it('warn of an Immediate claim whose class and snapshot share no topology, and of no other', async () => {
    await create('StorageClass', 'now', { provisioner: 'example.com/none', allowedTopologies: on('node-1') });
    const fine = await Restore.of({ nodeAffinity: on('node-1', 'node-2') }, {}, { storageClassName: 'now' });
    const apart = await Restore.of({ nodeAffinity: on('node-2') }, {}, { storageClassName: 'now' });
    await eventually(async () => expect(await warningsOf(apart.name)).toEqual(['SnapshotTopologyMismatch']));
    expect([await warningsOf(fine.name), (await apart.filter({ NodeNames: ['node-9'] })).NodeNames]).toEqual([
      [],
      ['node-9'],
    ]);
  });

  it('fill a term for each of the volume, only for a class that opts in; what they cannot say holds the pod', async () => {
    await create('VolumeSnapshotClass', 'opted', {}, { [`${AFFINITY}-from-source`]: 'true' });
    const taken = async (volumeSnapshotClassName: string, ...terms: object[][]) => {
      const volumeHandle = randomBytes(4).toString('hex');
      const nodeAffinity =
        terms.length > 0
          ? { required: { nodeSelectorTerms: terms.map((matchExpressions) => ({ matchExpressions })) } }
          : undefined;
      await create('PersistentVolume', volumeHandle, {
        spec: {
          nodeAffinity,
          capacity: { storage: '1Gi' },
          accessModes: ['ReadWriteOnce'],
          csi: { driver: 'any', volumeHandle },
        },
      });
      return Restore.of({ volumeSnapshotClassName, source: { volumeHandle } });
    };
    const noted = async ({ name }: Restore) =>
      JSON.parse((await get('VolumeSnapshotContent', name)).metadata.annotations?.[AFFINITY] ?? 'null');
    const terms = ['a', 'b'].map((value) => ['zone', 'rack'].map((key) => ({ key, values: [value] })));
    const selector = terms.map((term) => term.map((expression) => ({ ...expression, operator: 'In' })));
    const [other, odd] = [
      await taken('other', ...selector),
      await taken('opted', [{ key: 'zone', operator: 'Exists' }]),
    ];
    const [plain, everywhere] = [await taken('opted', ...selector), await taken('opted')];
    await eventually(async () =>
      expect(await Promise.all([plain, everywhere, other, odd].map(noted))).toEqual([
        terms.map((term) => ({ matchLabelExpressions: term })),
        [],
        null,
        null,
      ]),
    );
    await odd.pod();
    await odd.isHeld(`to get the annotation ${AFFINITY}`);
    expect(await warningsOf(odd.name)).toContain('SnapshotTopologyUnknown');
  });
});

describe('the extender', () => {
  it('echoes whole nodes unchanged, and rejects as unresolvable', async () => {
    const r = await Restore.of({ nodeAffinity: on('x') });
    const items = [{ ...nodeOf('x'), spec: { anything: [1] } }, nodeOf('y'), { metadata: { name: 'z' } }];
    const reason = `node(s) cannot restore the VolumeSnapshot default/${r.name}`;
    expect(await r.filter({ Nodes: { metadata: {}, items } })).toEqual({
      Nodes: { items: [items[0]] },
      FailedAndUnresolvableNodes: { y: reason, z: reason },
    });
  });

  it('holds for a claim that it cannot find, but not for a bound one or for another kind of source', async () => {
    const [missing, bound, clone] = [new Restore(), new Restore(), new Restore()];
    await bound.claim({ volumeName: 'some' });
    await clone.claim({ dataSource: { kind: 'PersistentVolumeClaim', name: 'other' } });
    const answers = await Promise.all([missing, bound, clone].map((r) => r.filter({ NodeNames: ['node-1'] })));
    expect(answers.map(({ NodeNames }) => NodeNames)).toEqual([[], ['node-1'], ['node-1']]);
  });

  it.each([
    ['{"Pod":', 'not JSON'],
    [{ NodeNames: [] }, 'Pod'],
    [{ Pod: { metadata: { name: 'x' } } }, 'give Nodes or NodeNames'],
  ])('refuses the body %j', async (body, why) => {
    const reply = await post(body);
    expect([reply.status, (await reply.json()).Error]).toEqual([400, expect.stringContaining(why)]);
  });
});

test('with frozen caches it still sees a new node, label and snapshot; a failed read is an error, never a pass', async () => {
  cluster.api.stallWatches('nodes');
  const r = await Restore.of({ nodeAffinity: on('newest', 'renamed') });
  await create('Node', 'newest', nodeOf('newest'));
  await patch('Node', 'node-299', { metadata: { labels: { [HOSTNAME]: 'renamed' } } });
  expect((await r.filter({ NodeNames: [...NODES.slice(0, 200), 'newest', 'gone'] })).NodeNames).toEqual(['newest']);
  expect((await r.filter({ NodeNames: ['node-1', 'node-299'] })).NodeNames).toEqual(['node-299']);
  cluster.api.stallWatches('volumesnapshots');
  expect((await (await Restore.of({})).filter({ NodeNames: ['node-1'] })).NodeNames).toEqual(['node-1']);
  void cluster.api.fail('before', ({ path }) => path.endsWith(`persistentvolumeclaims/${r.name}`));
  expect(await r.filter({ NodeNames: ['node-1'] })).toEqual({ Error: expect.stringContaining('as the test planned') });
  const plain = await post({ Pod: { metadata: { name: 'plain' }, spec: {} }, NodeNames: ['never-looked-up'] });
  expect((await plain.json()).NodeNames).toEqual(['never-looked-up']);
  expect(cluster.api.exchanges.filter(({ path }) => path.includes('never-looked-up'))).toEqual([]);
  cluster.api.reset();
});

test('a second scheduler runs on the synthesized configuration, also with whole nodes', async () => {
  const out = join(cluster.dir, 'manifests');
  await start([...INTERLOCK, 'synth'], { env: { ...process.env, CDK8S_OUTDIR: out } }).ended;
  const configuration = parse(readFileSync(join(out, 'scheduler/kube-scheduler.yaml'), 'utf8'));
  const [extender] = configuration.extenders;
  expect(extender).toMatchObject({
    urlPrefix: 'http://interlock-extender.interlock-system.svc:8888',
    nodeCacheCapable: true,
    ignorable: false,
  });
  expect(readFileSync(join(out, 'interlock.k8s.yaml'), 'utf8')).toMatch(
    /snapshot-topology.address=:8888.*name: interlock-extender.*port: 8888/s,
  );
  Object.assign(extender, { urlPrefix: new URL(cluster.dev.info.extender).origin, nodeCacheCapable: false });
  const file = join(cluster.dir, 'second.json');
  writeFileSync(
    file,
    JSON.stringify({ ...configuration, clientConnection: { kubeconfig: cluster.dev.info.kubeconfig } }),
  );
  const scheduler = start([
    join(process.env.INTERLOCK_BINARIES, 'kube-scheduler'),
    `--config=${file}`,
    '--secure-port=0',
  ]);
  try {
    const r = await Restore.of({ nodeAffinity: on('node-250') });
    await r.pod({ schedulerName: 'interlock-scheduler' });
    await r.goesTo('node-250');
  } finally {
    await (scheduler.child.kill('SIGKILL'), scheduler.ended);
  }
});
