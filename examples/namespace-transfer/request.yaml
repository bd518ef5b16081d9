apiVersion: interlock.dev/v1alpha1
kind: StorageTransferRequest
metadata: { namespace: beta, name: take-reports }
spec:
  source: { kind: PersistentVolumeClaim, namespace: alpha, name: reports }
  approvalName: give-reports
