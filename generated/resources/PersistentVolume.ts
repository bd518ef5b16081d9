// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface PersistentVolume {
  apiVersion: 'v1';
  kind: 'PersistentVolume';
  metadata: StoredMeta;
  spec: {
    capacity?: {
      [k: string]: string;
    };
    storageClassName?: string;
    persistentVolumeReclaimPolicy?: 'Retain' | 'Delete' | 'Recycle';
    nodeAffinity?: {
      required?: {
        nodeSelectorTerms: {
          matchExpressions?: {
            key: string;
            operator: string;
            values?: string[];
          }[];
          matchFields?: {
            key: string;
            operator: string;
            values?: string[];
          }[];
        }[];
      };
    };
    claimRef?: {
      apiVersion?: string;
      kind?: string;
      namespace?: string;
      name?: string;
      uid?: string;
    };
    csi?: {
      driver: string;
      volumeHandle: string;
      volumeAttributes?: {
        [k: string]: string;
      };
      controllerPublishSecretRef?: {
        namespace?: string;
        name?: string;
      };
      controllerExpandSecretRef?: {
        namespace?: string;
        name?: string;
      };
      nodeStageSecretRef?: {
        namespace?: string;
        name?: string;
      };
      nodePublishSecretRef?: {
        namespace?: string;
        name?: string;
      };
      nodeExpandSecretRef?: {
        namespace?: string;
        name?: string;
      };
    };
  };
  status?: {
    phase?: 'Pending' | 'Available' | 'Bound' | 'Released' | 'Failed';
  };
}
