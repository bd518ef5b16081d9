// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta } from 'kube-interlock';

export interface PersistentVolumeClaim {
  apiVersion: 'v1';
  kind: 'PersistentVolumeClaim';
  metadata: ObjectMeta;
  spec: {
    volumeName?: string;
    resources?: {
      requests?: {
        [k: string]: string;
      };
    };
  };
  status?: {
    phase?: 'Pending' | 'Bound' | 'Lost';
    conditions?: {
      type: string;
      status: string;
    }[];
  };
}

