// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface VolumeSnapshotContent {
  apiVersion: 'snapshot.storage.k8s.io/v1';
  kind: 'VolumeSnapshotContent';
  metadata: StoredMeta;
  spec: {
    deletionPolicy: 'Retain' | 'Delete';
    driver: string;
    volumeSnapshotClassName?: string;
    sourceVolumeMode?: string;
    source: {
      snapshotHandle?: string;
      volumeHandle?: string;
    };
    volumeSnapshotRef: {
      apiVersion?: string;
      kind?: string;
      namespace: string;
      name: string;
      uid?: string;
    };
    nodeAffinity?: {
      matchLabelExpressions?: {
        key: string;
        values: string[];
      }[];
    }[];
    accessibleTopology?: {
      matchLabelExpressions?: {
        key: string;
        values: string[];
      }[];
    }[];
  };
  status?: {
    snapshotHandle?: string;
    readyToUse?: boolean;
  };
}
