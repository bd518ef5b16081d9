# Three claims that were placed on disk-1 long ago.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: large
  annotations: { failure-domain.beta.vmware.com/storagepool: disk-1, volume.kubernetes.io/selected-node: host-1 }
spec: { storageClassName: direct, accessModes: [ReadWriteOnce], resources: { requests: { storage: 50Gi } } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: medium
  annotations: { failure-domain.beta.vmware.com/storagepool: disk-1, volume.kubernetes.io/selected-node: host-1 }
spec: { storageClassName: direct, accessModes: [ReadWriteOnce], resources: { requests: { storage: 40Gi } } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: small
  annotations: { failure-domain.beta.vmware.com/storagepool: disk-1, volume.kubernetes.io/selected-node: host-1 }
spec: { storageClassName: direct, accessModes: [ReadWriteOnce], resources: { requests: { storage: 30Gi } } }
