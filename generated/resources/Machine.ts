// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

/**
 * A host that runs a Kubernetes node.
 */
export interface Machine {
  apiVersion: 'unbounded-kube.io/v1alpha3';
  kind: 'Machine';
  metadata: StoredMeta;
  spec?: {
    configurationRef?: {
      name: string;
      /**
       * Without it the Machine is pinned to the newest.
       */
      version?: number;
    };
    /**
     * Work is due while a counter of the spec exceeds that of the status.
     */
    operations?: {
      rebootCounter?: number;
      repaveCounter?: number;
    };
    kubernetes?: {
      bootstrapTokenRef: {
        name: string;
      };
      /**
       * By default the Node has the name of the Machine.
       */
      nodeRef?: {
        name: string;
      };
      version?: string;
      nodeLabels?: {
        [k: string]: string;
      };
      registerWithTaints?: string[];
    };
    pxe?: {
      image: string;
      redfish?: {
        url: string;
        username: string;
        deviceID?: string;
        passwordRef: {
          name: string;
          namespace: string;
          key?: string;
        };
      };
      /**
       * Kept for other tools.
       */
      cloudInit?: {
        [k: string]: unknown;
      };
      /**
       * Items: Kept for other tools.
       */
      dhcpLeases?: {
        [k: string]: unknown;
      }[];
    };
    /**
     * Kept for other tools.
     */
    ssh?: {
      host?: string;
      [k: string]: unknown;
    };
    /**
     * Kept for other tools.
     */
    agent?: {
      [k: string]: unknown;
    };
  };
  status?: {
    phase?: 'Pending' | 'Rebooting' | 'Provisioning' | 'Joining' | 'Ready' | 'Failed';
    message?: string;
    /**
     * Work is due while a counter of the spec exceeds that of the status.
     */
    operations?: {
      rebootCounter?: number;
      repaveCounter?: number;
    };
    /**
     * What was last applied.
     */
    configuration?: {
      name?: string;
      version?: number;
      versionName?: string;
    };
    /**
     * When a repave that has failed is tried again, unless the version or the counter changes first.
     */
    repaveRetry?: {
      versionName: string;
      repaveCounter: number;
      delayMilliseconds: number;
      notBefore: string;
    };
    redfish?: {
      /**
       * The SHA-256 of the BMC's certificate, from the first contact.
       */
      certFingerprint?: string;
      /**
       * The power cycle that is under way. The condition PoweredOff says how far it is.
       */
      cycle?: {
        /**
         * The HardReboot that it serves.
         */
        operationUID?: string;
        /**
         * Or the value of the counter.
         */
        rebootCounter?: number;
        /**
         * When the BMC took the request that is being waited on.
         */
        sentAt?: string;
      };
    };
    /**
     * Kept for other tools.
     */
    agent?: {
      [k: string]: unknown;
    };
    /**
     * Kept for other tools.
     */
    ssh?: {
      [k: string]: unknown;
    };
    /**
     * Kept for other tools.
     */
    tpm?: {
      [k: string]: unknown;
    };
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
