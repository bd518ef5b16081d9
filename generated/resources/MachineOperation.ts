// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

/**
 * One action on one Machine.
 */
export interface MachineOperation {
  apiVersion: 'unbounded-kube.io/v1alpha3';
  kind: 'MachineOperation';
  metadata: StoredMeta;
  spec: {
    machineRef: string;
    operationKind?: 'SoftReboot' | 'HardReboot';
    /**
     * The older spelling. Reboot means SoftReboot.
     */
    operationName?: 'Reboot' | 'HardReboot';
    parameters?: {
      [k: string]: string;
    };
    /**
     * Without it the object is kept.
     */
    ttlSecondsAfterFinished?: number;
  };
  status?: {
    /**
     * Complete and Failed are final.
     */
    phase?: '' | 'Pending' | 'InProgress' | 'Complete' | 'Failed';
    message?: string;
    startedAt?: string;
    completedAt?: string;
    /**
     * Of the node's container, before a SoftReboot.
     */
    invocationID?: string;
    conditions?: {
      type: string;
      status: 'True' | 'False' | 'Unknown';
      reason: string;
      message: string;
      lastTransitionTime: string;
      observedGeneration?: number;
    }[];
  };
}
