# Two nodes, a volume on node-a, and a snapshot of it.
apiVersion: v1
kind: Node
metadata: { name: node-a, labels: { kubernetes.io/hostname: node-a, interlock.dev/stand-in: "true" } }
status: { capacity: { pods: 110 } }
---
apiVersion: v1
kind: Node
metadata: { name: node-b, labels: { kubernetes.io/hostname: node-b, interlock.dev/stand-in: "true" } }
status: { capacity: { pods: 110 } }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: local }
provisioner: csi.vsphere.vmware.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata:
  name: stand-in
  annotations: { interlock.dev/node-affinity-from-source: "true" }
driver: csi.vsphere.vmware.com
deletionPolicy: Delete
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: original }
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 1Gi } }
---
apiVersion: v1
kind: Pod
metadata: { name: writer }
spec:
  nodeSelector: { kubernetes.io/hostname: node-a }
  containers: [{ name: app, image: app }]
  volumes: [{ name: data, persistentVolumeClaim: { claimName: original } }]
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: { name: nightly }
spec:
  volumeSnapshotClassName: stand-in
  source: { persistentVolumeClaimName: original }
