// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

/**
 * One template of a MachineConfiguration. It is found by its name, CONFIGURATION-vNUMBER.
 */
export interface MachineConfigurationVersion {
  apiVersion: 'unbounded-kube.io/v1alpha3';
  kind: 'MachineConfigurationVersion';
  metadata: StoredMeta;
  spec: {
    version: number;
    template: {
      kubernetes?: {
        version?: string;
        nodeLabels?: {
          [k: string]: string;
        };
        /**
         * Items: An object {key, value, effect}, or the text key=value:Effect.
         */
        registerWithTaints?: unknown[];
      };
      agent?: {
        /**
         * The root filesystem of the node.
         */
        image: string;
      };
    };
  };
  status?: {
    deployed?: boolean;
    /**
     * The Machines that refer to it in their spec or their status.
     */
    deployedMachines?: number;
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
