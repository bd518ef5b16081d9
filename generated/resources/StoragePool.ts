// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface StoragePool {
  apiVersion: 'cns.vmware.com/v1alpha1';
  kind: 'StoragePool';
  metadata: StoredMeta;
  spec?: {
    driver: string;
    parameters?: {
      [k: string]: string;
    };
  };
  status?: {
    accessibleNodes?: string[];
    compatibleStorageClasses?: string[];
    capacity?: {
      total?: number | string;
      freeSpace?: number | string;
      allocatableSpace?: number | string;
    };
    error?: {
      state?: string;
      message?: string;
    };
    diskDecomm?: {
      [k: string]: string;
    };
  };
}
