# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: namespace-transfer }
description: Moves a claim or a snapshot to another namespace, when that one asks and the owner approves. No data is copied.

constants:
  finalizer: interlock.dev/storage-transfer
  lockLabel: interlock.dev/transfer-lock
  requestMark: interlock.dev/transfer-request
  policyMark: interlock.dev/transfer-saved-policy

settings:
  recheckInterval:
    description: The time between two dry runs while the API server refuses the target, over a quota say.
    type: duration
    default: 5s

# No update or patch: the specs are immutable, so those could only remove our finalizer or pause a transfer half-way.
roles:
  transfer-requester:
    description: Ask for a claim or a snapshot of another namespace.
    allows: { StorageTransferRequest: [get, list, watch, create, delete] }
  transfer-approver:
    description: Give any claim or snapshot of this namespace away.
    allows: { StorageTransferApproval: [get, list, watch, create, delete] }
