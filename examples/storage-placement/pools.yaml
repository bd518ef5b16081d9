# On a Supervisor, the CSI driver's syncer publishes the pools and keeps their capacity up to date.
apiVersion: cns.vmware.com/v1alpha1
kind: StoragePool
metadata: { name: disk-1, labels: { cns.vmware.com/StoragePoolType: vsanD } }
spec:
  driver: csi.vsphere.vmware.com
  parameters: { datastoreUrl: "ds:///vmfs/volumes/disk-1/" }
status:
  accessibleNodes: [host-1]
  compatibleStorageClasses: [direct]
  capacity: { allocatableSpace: 10Gi }
---
apiVersion: cns.vmware.com/v1alpha1
kind: StoragePool
metadata: { name: disk-2, labels: { cns.vmware.com/StoragePoolType: vsanD } }
spec:
  driver: csi.vsphere.vmware.com
  parameters: { datastoreUrl: "ds:///vmfs/volumes/disk-2/" }
status:
  accessibleNodes: [host-1]
  compatibleStorageClasses: [direct]
  capacity: { allocatableSpace: 75Gi }
---
apiVersion: cns.vmware.com/v1alpha1
kind: StoragePool
metadata: { name: disk-3, labels: { cns.vmware.com/StoragePoolType: vsanD } }
spec:
  driver: csi.vsphere.vmware.com
  parameters: { datastoreUrl: "ds:///vmfs/volumes/disk-3/" }
status:
  accessibleNodes: [host-1]
  compatibleStorageClasses: [direct]
  capacity: { allocatableSpace: 55Gi }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: direct
  annotations: { cns.vmware.com/StoragePoolTypeHint: cns.vmware.com/vsanD }
provisioner: csi.vsphere.vmware.com
volumeBindingMode: WaitForFirstConsumer
