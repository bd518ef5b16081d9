// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta } from 'kube-interlock';

export interface Node {
  apiVersion: 'v1';
  kind: 'Node';
  metadata: ObjectMeta;
}

