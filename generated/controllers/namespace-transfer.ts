// Written by `interlock codegen` from schema/. Do not edit.
import type { StartContext, ControllerHooks } from 'kube-interlock';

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

/** The default export of src/controllers/namespace-transfer/index.ts. */
export type StartNamespaceTransfer = (context: StartContext<NamespaceTransferSettings>) => ControllerHooks & {  };
