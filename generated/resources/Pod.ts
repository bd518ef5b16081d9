// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta } from 'kube-interlock';

export interface Pod {
  apiVersion: 'v1';
  kind: 'Pod';
  metadata: ObjectMeta;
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

