// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface StatefulSet {
  apiVersion: 'apps/v1';
  kind: 'StatefulSet';
  metadata: StoredMeta;
  spec: {
    replicas?: number;
    volumeClaimTemplates?: {
      metadata?: {
        name?: string;
      };
    }[];
  };
}
