// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta } from 'kube-interlock';

export interface Namespace {
  apiVersion: 'v1';
  kind: 'Namespace';
  metadata: ObjectMeta;
  status?: {
    phase?: 'Active' | 'Terminating';
  };
}

