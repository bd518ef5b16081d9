// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

/**
 * What the nodes of some Machines are made from. Each template that is deployed is kept as a version.
 */
export interface MachineConfiguration {
  apiVersion: 'unbounded-kube.io/v1alpha3';
  kind: 'MachineConfiguration';
  metadata: StoredMeta;
  spec: {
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
    /**
     * The Machines that get it if they name no configuration. Without it, none do.
     */
    machineSelector?: {
      matchLabels?: {
        [k: string]: string;
      };
      matchExpressions?: {
        key: string;
        operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
        values?: string[];
      }[];
    };
    /**
     * Among those that match the highest wins.
     */
    priority?: number;
    revisionHistoryLimit?: number;
    updateStrategy?: {
      type?: 'OnDelete' | 'RollingUpdate';
      /**
       * By default 1.
       */
      maxUnavailable?: number;
    };
  };
  status?: {
    /**
     * The highest number ever issued.
     */
    latestVersion?: number;
    /**
     * The version that can still be edited, or 0.
     */
    currentVersion?: number;
    /**
     * Those that the roll-out has taken and that are not yet Ready.
     */
    unavailableMachines?: string[];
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
