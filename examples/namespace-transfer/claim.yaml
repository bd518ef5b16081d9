apiVersion: v1
kind: Namespace
metadata: { name: alpha }
---
apiVersion: v1
kind: Namespace
metadata: { name: beta }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { namespace: alpha, name: reports }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1Gi } }
