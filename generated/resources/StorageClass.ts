// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface StorageClass {
  apiVersion: 'storage.k8s.io/v1';
  kind: 'StorageClass';
  metadata: StoredMeta;
  parameters?: {
    [k: string]: string;
  };
  volumeBindingMode?: 'Immediate' | 'WaitForFirstConsumer';
  allowedTopologies?: {
    matchLabelExpressions?: {
      key: string;
      values: string[];
    }[];
  }[];
}
