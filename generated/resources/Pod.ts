// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface Pod {
  apiVersion: 'v1';
  kind: 'Pod';
  metadata: StoredMeta;
  spec: {
    nodeName?: string;
    volumes?: {
      name: string;
      ephemeral?: {
        [k: string]: unknown;
      };
      persistentVolumeClaim?: {
        claimName: string;
      };
    }[];
  };
  status?: {
    phase?: string;
    conditions?: {
      type: string;
      status: string;
    }[];
  };
}
