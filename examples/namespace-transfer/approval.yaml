apiVersion: interlock.dev/v1alpha1
kind: StorageTransferApproval
metadata: { namespace: alpha, name: give-reports }
spec:
  source: { kind: PersistentVolumeClaim, name: reports }
  targetNamespace: beta
  requestName: take-reports
