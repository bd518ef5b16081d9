// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface Node {
  apiVersion: 'v1';
  kind: 'Node';
  metadata: StoredMeta;
}
