apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fresh
spec: { storageClassName: direct, accessModes: [ReadWriteOnce], resources: { requests: { storage: 2Gi } } }
