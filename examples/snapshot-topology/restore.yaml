# A pod that must run on node-b, with a claim that restores the snapshot.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: restored }
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1Gi } }
  dataSource: { apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly }
---
apiVersion: v1
kind: Pod
metadata: { name: reader }
spec:
  nodeSelector: { kubernetes.io/hostname: node-b }
  containers: [{ name: app, image: app }]
  volumes: [{ name: data, persistentVolumeClaim: { claimName: restored } }]
