# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Sweep
metadata: { name: catalog-audit }
description: >-
  Compares every volume that has ever been handed over with the catalog. A volume can be on the wrong side when the CSI
  driver's full sync lists it again, or when a call lands after the settle time. The audit marks it; the table repairs it.
every: ${settings.sweepInterval}
list:
  reads:
    infos:
      kind: CsiVolumeInfo
      where: it.spec.?diskPath.orValue("") != "" && it.metadata.name == cviPrefix + it.spec.volumeID
  call: cns.survey
  with: { volumeIDs: "${infos.map(info, info.spec.volumeID)}" }
key: ${item.volumeID}
subject: { kind: CsiVolumeInfo, name: "${cviPrefix + item.volumeID}" }

reads:
  pv: { kind: PersistentVolume, name: "${self.spec.pvName}" }
  vCenter: self.metadata.?annotations[?"interlock.dev/vcenter"]
  complaint: '"CNS lists volume " + item.volumeID + " again while a VM has it"'

facts:
  claims: >-
    self == null || self.spec.volumeID != item.volumeID ? "Nothing"
    : self.?status.ownership.orValue("") == "VMManaged" ? (self.status.?phase.orValue("") == "Succeeded" ? "Out" : "Nothing")
    : cviFinalizer in self.metadata.?finalizers.orValue([]) || has(self.metadata.deletionTimestamp) ? "Nothing" : "In"
  seenListed: item.listed
  bound: pv.?status.phase.orValue("") == "Bound"
  # The survey is already old, so what leads to a write is asked again.
  listed: { probe: cns.isListed, with: { volumeID: "${item.volumeID}", vCenter: "${vCenter}" } }
  diskExists:
    probe: cns.diskExists
    with:
      diskPath: ${self.spec.?diskPath.orValue("")}
      diskUUID: ${self.metadata.?annotations[?"interlock.dev/located-uuid"]}
      vCenter: ${vCenter}

rows:
  - { name: in-between, when: { claims: Nothing }, idle: true }
  - name: listed-again
    when: { claims: Out, seenListed: true, listed: true }
    do:
      - status: { phase: Failed, error: "${complaint}" }
      - condition: { type: Ready, status: "False", reason: ReconcileFailed, message: "${complaint}" }
      - event: { type: Warning, reason: ListedAgain, note: "${complaint}" }
  - { name: rightly-out, when: { claims: Out }, idle: true }
  - name: strayed
    when: { claims: In, seenListed: false, bound: true, listed: false, diskExists: true }
    do:
      - addFinalizer: ${cviFinalizer}
      - event: { type: Warning, reason: NotListed, note: "Volume ${item.volumeID} has left CNS with no hand-over" }
  - { name: in-or-deleted, when: { claims: In }, idle: true }
