import type { DevContext } from 'kube-interlock/dev';
import { constants } from '../../../../generated/controllers/volume-ownership.js';
import type { PersistentVolume } from '../../../../generated/resources/PersistentVolume.js';
import type { PersistentVolumeClaim } from '../../../../generated/resources/PersistentVolumeClaim.js';
import type { StorageClass } from '../../../../generated/resources/StorageClass.js';
import { isFault } from '../../../vsphere/errors.js';
import { DATASTORE } from '../../../vsphere/simulator/state.js';
import type { VCenter, VSphere } from '../../../vsphere/VSphere.js';

const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const DEFAULT_CLASS = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name: 'vsphere', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: constants.driver,
  parameters: { storagePolicyID: 'aa6d5a82-1c88-45da-85d3-3d74b91a5bad' },
  allowVolumeExpansion: true,
};

type Class = StorageClass & { reclaimPolicy: string; volumeBindingMode: string };

/**
 * A stand-in for the CSI driver and its provisioner, which know nothing of CsiVolumeInfos: it gives each claim of the
 * driver's classes a disk and a PV, and deletes both when the PV is released.
 */
export async function startProvisioner(
  { client, resource, onEach, signal }: DevContext,
  vSphere: VSphere,
): Promise<void> {
  const { catalog, inventory } = vSphere.vCenters()[0] as VCenter;
  const volumes = resource('PersistentVolume');
  /** By PV name. A repeated create would make a second disk. */
  const disks = new Map<string, string>();
  const cluster = (): { id: string; flavor: string } => ({ id: vSphere.config.clusterID ?? '', flavor: 'VANILLA' });

  const createDisk = async (
    name: string,
    { metadata }: PersistentVolumeClaim,
    { parameters }: Class,
  ): Promise<string> => {
    const [datastore] = await inventory.findDatastores(DATASTORE, signal);
    if (!datastore) throw new Error(`there is no datastore ${DATASTORE}`);
    const claim = { name: metadata.name, namespace: metadata.namespace ?? '' };
    const storagePolicyID = parameters?.storagePolicyID;
    return catalog.create(
      {
        backing: { form: 'new', datastore, capacityInMb: 1024 },
        cluster: cluster(),
        storagePolicyID,
        pv: { name },
        claim,
      },
      signal,
    );
  };

  await client.apply(resource('StorageClass'), DEFAULT_CLASS);
  onEach<PersistentVolumeClaim>('PersistentVolumeClaim', async (claim) => {
    const { uid, namespace, annotations = {}, deletionTimestamp } = claim.metadata;
    // The binder sets this once it has found no existing PV for the claim.
    if (
      annotations['volume.kubernetes.io/storage-provisioner'] !== constants.driver ||
      claim.spec.volumeName ||
      deletionTimestamp
    )
      return;
    const storageClass = await client.get<Class>(resource('StorageClass'), { name: claim.spec.storageClassName ?? '' });
    if (!storageClass) return;
    const name = `pvc-${uid}`;
    const volumeHandle = disks.get(name) ?? (await createDisk(name, claim, storageClass));
    disks.set(name, volumeHandle);
    if (await client.get(volumes, { name })) return;
    const { accessModes, volumeMode, storageClassName, resources } = claim.spec;
    const node = annotations['volume.kubernetes.io/selected-node'];
    const onNode = { key: 'kubernetes.io/hostname', operator: 'In', values: [node ?? ''] };
    await client.create(volumes, {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name, annotations: { [PROVISIONED_BY]: constants.driver } },
      spec: {
        accessModes,
        volumeMode,
        storageClassName,
        capacity: { storage: resources?.requests?.storage },
        persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
        claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name: claim.metadata.name, uid },
        csi: { driver: constants.driver, volumeHandle },
        nodeAffinity: node ? { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } } : undefined,
      },
    });
  });
  onEach<PersistentVolume>('PersistentVolume', async ({ metadata, spec, status }) => {
    const reclaim = status?.phase === 'Released' && spec.persistentVolumeReclaimPolicy === 'Delete';
    if (!reclaim || !spec.csi || metadata.annotations?.[PROVISIONED_BY] !== constants.driver) return;
    const volumeID = spec.csi.volumeHandle;
    await catalog.deleteWithDisk(volumeID, signal).catch(async (error: unknown) => {
      if (isFault(error, 'CnsNotRegisteredFault')) {
        // A Supervisor's driver lists such a disk again, and deletes it.
        const [pv, claim] = [{ name: metadata.name }, { name: '', namespace: '' }];
        await catalog.create({ backing: { form: 'fcd', volumeID }, cluster: cluster(), pv, claim }, signal);
        return catalog.deleteWithDisk(volumeID, signal);
      }
      // The real driver too takes "not found" for success, which orphans a disk that is outside the catalog.
      if (!isFault(error, 'NotFound')) throw error;
    });
    disks.delete(metadata.name);
    if (!metadata.deletionTimestamp) await client.delete(volumes, metadata, { uid: metadata.uid });
  });
}
