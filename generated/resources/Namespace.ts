// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface Namespace {
  apiVersion: 'v1';
  kind: 'Namespace';
  metadata: StoredMeta;
  status?: {
    phase?: 'Active' | 'Terminating';
  };
}
