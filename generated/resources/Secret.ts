// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta } from 'kube-interlock';

export interface Secret {
  apiVersion: 'v1';
  kind: 'Secret';
  metadata: ObjectMeta;
  data?: {
    [k: string]: string;
  };
}

