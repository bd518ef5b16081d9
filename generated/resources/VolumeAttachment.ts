// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

export interface VolumeAttachment {
  apiVersion: 'storage.k8s.io/v1';
  kind: 'VolumeAttachment';
  metadata: StoredMeta;
  spec: {
    attacher: string;
    source: {
      persistentVolumeName?: string;
    };
  };
}
