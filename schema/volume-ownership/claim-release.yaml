# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: TransitionTable
metadata: { name: claim-release }
description: >-
  Lets a deleted claim go once its disk is in CNS and no VM wants it. Until the claim is deleted the finalizer stays on
  between hand-overs, which saves two writes a cycle.
for: PersistentVolumeClaim

reads:
  infos:
    kind: CsiVolumeInfo
    by: { spec.pvName: "${self.spec.?volumeName}" }
    where: it.spec.pvcName == self.metadata.name && it.spec.pvcNamespace == self.metadata["namespace"]

facts:
  protected: claimFinalizer in self.metadata.?finalizers.orValue([])
  deleting: has(self.metadata.deletionTimestamp)
  # A wanted disk counts: its hand-over may be under way, having seen the claim before it was deleted.
  inUse: >-
    infos.exists(info, size(info.spec.?vms.orValue([])) > 0
      || cviFinalizer in info.metadata.?finalizers.orValue([])
      || info.?status.ownership.orValue("") == "VMManaged")

rows:
  - { name: not-protected, when: { protected: false }, idle: true }
  - { name: not-deleted, when: { deleting: false }, idle: true }
  - { name: in-use, when: { inUse: true }, idle: true, waitsFor: the VMs to let go and the disk to be back in CNS }
  - { name: release-claim, when: { inUse: false }, do: [removeFinalizer: "${claimFinalizer}"] }
