import type { DevContext } from 'kube-interlock/dev';
import type { PersistentVolume } from '../../../../generated/resources/PersistentVolume.js';
import type { PersistentVolumeClaim } from '../../../../generated/resources/PersistentVolumeClaim.js';
import type { VolumeSnapshot } from '../../../../generated/resources/VolumeSnapshot.js';
import type { VolumeSnapshotContent } from '../../../../generated/resources/VolumeSnapshotContent.js';

const SNAPSHOT_CLASS = 'stand-in';
const PREFIX = 'snapshot.storage.kubernetes.io';
const SNAPSHOT_PROTECTION = `${PREFIX}/volumesnapshot-bound-protection`;
const CONTENT_PROTECTION = `${PREFIX}/volumesnapshotcontent-bound-protection`;
const BEING_DELETED = `${PREFIX}/volumesnapshot-being-deleted`;

/**
 * A stand-in for the snapshot controller and its sidecar, for the snapshots and contents of one class. It binds them
 * and keeps their finalizers as those do, but no storage system holds any data.
 */
export function startSnapshotter({ client, resource, onEach }: DevContext): void {
  const [snapshots, contents] = [resource('VolumeSnapshot'), resource('VolumeSnapshotContent')];

  const protect = async ({ kind, metadata }: VolumeSnapshot | VolumeSnapshotContent, on: boolean): Promise<void> => {
    const finalizer = kind === 'VolumeSnapshot' ? SNAPSHOT_PROTECTION : CONTENT_PROTECTION;
    const { finalizers: all = [], resourceVersion } = metadata;
    if (all.includes(finalizer) === on) return;
    const finalizers = on ? [...all, finalizer] : all.filter((other) => other !== finalizer);
    await client.patch(resource(kind), metadata, { metadata: { resourceVersion, finalizers } });
  };

  const take = async ({ metadata: { namespace, name, uid }, spec }: VolumeSnapshot): Promise<VolumeSnapshotContent> => {
    const claimName = { namespace, name: spec.source.persistentVolumeClaimName ?? '' };
    const claim = await client.get<PersistentVolumeClaim>(resource('PersistentVolumeClaim'), claimName);
    if (!claim?.spec.volumeName) throw new Error(`the claim of the snapshot ${name} is not bound`);
    const volume = await client.get<PersistentVolume>(resource('PersistentVolume'), { name: claim.spec.volumeName });
    return client.create<VolumeSnapshotContent>(contents, {
      apiVersion: contents.apiVersion,
      kind: contents.kind,
      metadata: { name: `snapcontent-${uid}` },
      spec: {
        deletionPolicy: 'Delete',
        driver: volume?.spec.csi?.driver,
        volumeSnapshotClassName: SNAPSHOT_CLASS,
        sourceVolumeMode: claim.spec.volumeMode,
        source: { volumeHandle: volume?.spec.csi?.volumeHandle },
        volumeSnapshotRef: { namespace, name, uid },
      },
    });
  };

  onEach<VolumeSnapshot>('VolumeSnapshot', async (cached) => {
    // On a copy from before its own last write, it would bind the snapshot again and undo what others did since.
    const snapshot = await client.get<VolumeSnapshot>(snapshots, cached.metadata);
    if (snapshot?.spec.volumeSnapshotClassName !== SNAPSHOT_CLASS) return;
    const { metadata, spec, status } = snapshot;
    const name = spec.source.volumeSnapshotContentName ?? `snapcontent-${metadata.uid}`;
    const found = await client.get<VolumeSnapshotContent>(contents, { name });
    if (metadata.deletionTimestamp) {
      if (found?.spec.volumeSnapshotRef.uid === metadata.uid) {
        await client.patch(contents, { name }, { metadata: { annotations: { [BEING_DELETED]: 'yes' } } });
        if (found.spec.deletionPolicy === 'Delete')
          await client.delete(contents, { name }, { uid: found.metadata.uid });
      }
      return protect(snapshot, false);
    }
    if (status?.readyToUse) return;
    await protect(snapshot, true);
    if (!found && spec.source.volumeSnapshotContentName) throw new Error(`there is no content ${name}`);
    const content = found ?? (await take(snapshot));
    const { namespace, name: wanted, uid = metadata.uid } = content.spec.volumeSnapshotRef;
    if (namespace !== metadata.namespace || wanted !== metadata.name || uid !== metadata.uid) return;
    const snapshotHandle = content.spec.source.snapshotHandle ?? `snapshot-${uid}`;
    await client.patch(contents, { name }, { spec: { volumeSnapshotRef: { uid } } });
    await client.patch(contents, { name }, { status: { snapshotHandle, readyToUse: true } }, { subresource: 'status' });
    const ready = { status: { boundVolumeSnapshotContentName: name, readyToUse: true } };
    await client.patch(snapshots, metadata, ready, { subresource: 'status' });
  });

  onEach<VolumeSnapshotContent>('VolumeSnapshotContent', async (content) => {
    const { metadata, spec } = content;
    if (spec.volumeSnapshotClassName !== SNAPSHOT_CLASS) return;
    if (!metadata.deletionTimestamp) await protect(content, true);
    else if (!spec.volumeSnapshotRef.uid || metadata.annotations?.[BEING_DELETED]) await protect(content, false);
  });
}
