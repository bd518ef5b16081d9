// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface VolumeSnapshot {
  apiVersion: 'snapshot.storage.k8s.io/v1';
  kind: 'VolumeSnapshot';
  metadata: StoredMeta;
  spec: {
    volumeSnapshotClassName?: string;
    source: {
      persistentVolumeClaimName?: string;
      volumeSnapshotContentName?: string;
    };
  };
  status?: {
    boundVolumeSnapshotContentName?: string;
    readyToUse?: boolean;
    volumeGroupSnapshotName?: string;
  };
}
