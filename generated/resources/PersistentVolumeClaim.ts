// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface PersistentVolumeClaim {
  apiVersion: 'v1';
  kind: 'PersistentVolumeClaim';
  metadata: StoredMeta;
  spec: {
    accessModes?: string[];
    volumeMode?: string;
    storageClassName?: string;
    volumeAttributesClassName?: string;
    volumeName?: string;
    dataSource?: {
      apiGroup?: string | null;
      kind: string;
      name: string;
      namespace?: string;
    };
    dataSourceRef?: {
      apiGroup?: string | null;
      kind: string;
      name: string;
      namespace?: string;
    };
    resources?: {
      requests?: {
        [k: string]: string;
      };
    };
  };
  status?: {
    phase?: 'Pending' | 'Bound' | 'Lost';
    capacity?: {
      [k: string]: string;
    };
    conditions?: {
      type: string;
      status: string;
    }[];
  };
}
