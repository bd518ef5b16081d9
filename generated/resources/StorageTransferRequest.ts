// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

/**
 * Asks for a claim or a snapshot of another namespace to be moved into this one.
 */
export interface StorageTransferRequest {
  apiVersion: 'interlock.dev/v1alpha1';
  kind: 'StorageTransferRequest';
  metadata: StoredMeta;
  spec: {
    /**
     * The object to move.
     */
    source: {
      kind: 'PersistentVolumeClaim' | 'VolumeSnapshot';
      name: string;
      namespace: string;
    };
    /**
     * The StorageTransferApproval in the source's namespace.
     */
    approvalName: string;
    /**
     * The name of the new object. By default that of the source.
     */
    targetName?: string;
    /**
     * If either side has a token, the two must be equal.
     */
    token?: string;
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
     * The name of the new object.
     */
    targetName?: string;
    /**
     * The object that is being moved.
     */
    sourceUID?: string;
    /**
     * The object that a roll-back left in the source's namespace.
     */
    restoredUID?: string;
    /**
     * Neither namespace could take the object.
     */
    stranded?: boolean;
    /**
     * The storage system's name for a snapshot.
     */
    snapshotHandle?: string;
    /**
     * The reclaim or deletion policy from before the transfer.
     */
    savedPolicy?: 'Retain' | 'Delete' | 'Recycle';
    /**
     * What the new object gets from the source.
     */
    manifest?: {
      labels: {
        [k: string]: string;
      };
      annotations: {
        [k: string]: string;
      };
      claimSpec?: {
        accessModes?: string[];
        volumeMode?: string;
        storageClassName?: string;
        volumeAttributesClassName?: string;
        volumeName?: string;
        resources?: {
          requests?: {
            [k: string]: string;
          };
        };
      };
    };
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
