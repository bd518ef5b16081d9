// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

/**
 * Lets one request take one claim or snapshot out of this namespace. Delete it to withdraw it.
 */
export interface StorageTransferApproval {
  apiVersion: 'interlock.dev/v1alpha1';
  kind: 'StorageTransferApproval';
  metadata: StoredMeta;
  spec: {
    /**
     * The object to give away. It must exist already.
     */
    source: {
      kind: 'PersistentVolumeClaim' | 'VolumeSnapshot';
      name: string;
    };
    /**
     * The namespace of the request.
     */
    targetNamespace: string;
    /**
     * The StorageTransferRequest that may take it.
     */
    requestName: string;
    /**
     * If either side has a token, the two must be equal.
     */
    requestToken?: string;
  };
  status?: {
    /**
     * Complete and Failed are final.
     */
    phase?: 'Pending' | 'Preparing' | 'Transferring' | 'Complete' | 'Failed';
    /**
     * Whether the phase is Complete.
     */
    complete?: boolean;
    /**
     * Set only when the phase is Failed.
     */
    error?: {
      reason: string;
      message: string;
    };
    /**
     * When the phase became Preparing.
     */
    startTime?: string;
    /**
     * When the phase became final.
     */
    endTime?: string;
    /**
     * The object that the transfer ended with.
     */
    targetUID?: string;
    /**
     * The PersistentVolume of a claim.
     */
    volumeName?: string;
    /**
     * The VolumeSnapshotContent that a snapshot had before.
     */
    contentName?: string;
    /**
     * The one object that this approval covers.
     */
    sourceUID?: string;
    /**
     * The one request that uses it.
     */
    requestUID?: string;
    /**
     * While Complete is False, its reason says what is being waited for.
     */
    conditions?: {
      type: string;
      status: 'True' | 'False' | 'Unknown';
      reason: string;
      message: string;
      lastTransitionTime: string;
    }[];
  };
}
