// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta } from 'kube-interlock';

export interface VolumeSnapshot {
  apiVersion: 'snapshot.storage.k8s.io/v1';
  kind: 'VolumeSnapshot';
  metadata: ObjectMeta;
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

