# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: volume-ownership }
description: Hands vSphere disks from the CSI driver to VMs, and back.

constants:
  driver: csi.vsphere.vmware.com
  provisionerKey: volume.kubernetes.io/storage-provisioner
  cviPrefix: cns-volume-
  cviFinalizer: csi.vsphere.vmware.com/volume-protection
  claimFinalizer: interlock.dev/vm-owned-volume

settings:
  vsphereConfig:
    description: The vSphere CSI driver's config file.
    type: string
    default: /etc/cloud/csi-vsphere.conf
    env: VSPHERE_CSI_CONFIG
  unregisterWith:
    description: The CNS call that takes a volume out of the catalog. `auto` takes the best that the server offers.
    type: string
    enum: [auto, CnsUnregisterVolumeEx, CnsUnregisterVolume, CnsDeleteVolume]
    default: auto
  targetVolumeType:
    description: >-
      What the disk becomes. With `FCD` it stays a first-class disk, which the CSI driver's full sync may list again
      while a VM has it.
    type: string
    enum: [LEGACY_DISK, FCD]
    default: LEGACY_DISK
  callDeadline:
    description: How long to wait for one vCenter operation.
    type: duration
    default: 5m
  settleTime:
    description: How long a CNS call whose reply was lost can still take effect.
    type: duration
    default: 5m
  sweepInterval:
    description: The time between two looks at CNS for pending unregisters and for volumes on the wrong side.
    type: duration
    default: 5m

mounts:
  - { secret: vsphere-config-secret, path: /etc/cloud }
