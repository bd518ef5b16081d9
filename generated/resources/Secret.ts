// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface Secret {
  apiVersion: 'v1';
  kind: 'Secret';
  metadata: StoredMeta;
  data?: {
    [k: string]: string;
  };
}
