// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface Capabilities {
  apiVersion: 'iaas.vmware.com/v1alpha1';
  kind: 'Capabilities';
  metadata: StoredMeta;
  status?: {
    supervisor?: {
      [k: string]: {
        activated?: boolean;
      };
    };
  };
}
