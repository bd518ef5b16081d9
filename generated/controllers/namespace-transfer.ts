// Written by `interlock codegen` from schema/. Do not edit.
import type { StartContext, ControllerHooks, Modelled } from 'kube-interlock';

export const constants = {
    finalizer: "interlock.dev/storage-transfer",
    lockLabel: "interlock.dev/transfer-lock",
    requestMark: "interlock.dev/transfer-request",
    policyMark: "interlock.dev/transfer-saved-policy",
  } as const;

export interface NamespaceTransferSettings {
  /** The time between two dry runs while the API server refuses the target, over a quota say. In milliseconds. */
  recheckInterval: number;
}

export interface NamespaceTransferOutside {
  /**
   * The UIDs of what its rightful owner deleted.
   */
  discarded?: {
    [k: string]: boolean;
  };
  /**
   * The storage system has deleted the data.
   */
  destroyed?: boolean;
  /**
   * An administrator has laid hands on the volume.
   */
  tampered?: boolean;
  /**
   * The target's namespace began to end before the target was ready.
   */
  unready?: boolean;
  /**
   * The namespaces whose quota is used up.
   */
  full?: {
    [k: string]: boolean;
  };
}

/** The default export of src/controllers/namespace-transfer/model.ts. */
export interface NamespaceTransferModel {
  effects: {  };
}

/** The default export of src/controllers/namespace-transfer/index.ts. */
export type StartNamespaceTransfer = (context: StartContext<NamespaceTransferSettings>) => ControllerHooks & {  };
