// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta } from 'kube-interlock';

export interface Capabilities {
  apiVersion: 'iaas.vmware.com/v1alpha1';
  kind: 'Capabilities';
  metadata: ObjectMeta;
  status?: {
    supervisor?: {
      [k: string]: {
        activated?: boolean;
      };
    };
  };
}

