# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: TransitionTable
metadata: { name: volume-ownership }
description: >-
  Takes a disk out of CNS when the first VM wants it, and puts it back when the last one lets go. The finalizer is the
  mark of work in progress: it goes on, with the path, before the disk leaves, and comes off only once CNS has it again.
for: CsiVolumeInfo

reads:
  pvs:
    kind: PersistentVolume
    by: { spec.csi.volumeHandle: "${self.spec.volumeID}" }
    where: it.spec.csi.driver == driver
  namedPv: pvs.filter(p, p.metadata.name == self.spec.pvName)
  # A re-imported volume can have several PVs. Stay with the named one unless only another is bound.
  boundPv: >-
    namedPv.filter(p, p.?status.phase.orValue("") == "Bound")[?0]
    .or(pvs.filter(p, p.?status.phase.orValue("") == "Bound")[?0])
  pv: namedPv[?0].orValue(null)
  claim:
    kind: PersistentVolumeClaim
    namespace: ${self.spec.pvcNamespace}
    name: ${self.spec.pvcName}
    where: it.spec.?volumeName.orValue("") == self.spec.pvName # a namesake may belong to another volume
  class: { kind: StorageClass, name: "${pv.?spec.storageClassName}" }
  attachments: { kind: VolumeAttachment, by: { spec.source.persistentVolumeName: "${self.spec.pvName}" } }
  saved: self.metadata.?annotations
  vCenter: saved[?"interlock.dev/vcenter"]
  uuid: saved[?"interlock.dev/located-uuid"]
  path: self.spec.?diskPath.orValue("")
  hasFinalizer: cviFinalizer in self.metadata.?finalizers.orValue([])
  ownership: self.?status.ownership.orValue("CSIManaged")
  # vm-operator's signal to attach.
  green: >-
    ownership == "VMManaged" && self.status.?phase.orValue("") == "Succeeded"
    && self.status.?observedGeneration.orValue(0) >= self.metadata.generation
  # A volume that has come back once keeps saying so.
  restReason: >-
    ownership == "VMManaged" || self.?status.conditions.orValue([]).exists(c, c.reason == "RegisterSucceeded")
    ? "RegisterSucceeded" : "InitialCSIManaged"

# Every call is made under the finalizer or from VMManaged, and never while green.
unsettled: (hasFinalizer || ownership == "VMManaged") && !green

facts:
  enabled: { gate: VMOwnedVolumes }
  wellNamed: self.metadata.name == cviPrefix + self.spec.volumeID
  wanted: size(self.spec.?vms.orValue([])) > 0
  held: hasFinalizer
  deleting: has(self.metadata.deletionTimestamp)
  owner: ownership
  succeeded: self.?status.phase.orValue("") == "Succeeded" && has(self.status.ownership)
  current: self.?status.observedGeneration.orValue(0) == self.metadata.generation
  hasPath: path != ""
  rebound: >-
    boundPv.hasValue() && (boundPv.value().metadata.name != self.spec.pvName
      || boundPv.spec.claimRef.name.orValue(self.spec.pvcName) != self.spec.pvcName
      || boundPv.spec.claimRef[?"namespace"].orValue(self.spec.pvcNamespace) != self.spec.pvcNamespace)
  orphaned: >-
    pv != null && !has(pv.metadata.deletionTimestamp)
    && !self.metadata.?ownerReferences.orValue([]).exists(o, o.uid == pv.metadata.uid)
  claimIs: >-
    claim == null ? "Missing"
    : has(claim.metadata.deletionTimestamp) ? "Deleting"
    : claimFinalizer in claim.metadata.?finalizers.orValue([]) ? "Protected" : "Unprotected"
  nodeAttached: size(attachments) > 0
  # Only the part of a resize that calls CNS. The file system's part waits for an attachment, so it cannot come first.
  resizing: >-
    claim != null && (claim.?status.conditions.orValue([]).exists(c, c.type == "Resizing" && c.status == "True")
      || pv != null && quantity(claim.spec.resources.requests.storage).isGreaterThan(quantity(pv.spec.capacity.storage)))
  hadOtherID: saved[?"interlock.dev/registered-as"].hasValue() && saved[?"interlock.dev/registered-at"].orValue("") == path
  listed: { probe: cns.isListed, with: &volume { volumeID: "${self.spec.volumeID}", vCenter: "${vCenter}" } }
  listedAsOther:
    probe: cns.isListed
    with: { volumeID: '${saved["interlock.dev/registered-as"].value()}', vCenter: "${vCenter}" }
  # A pending record is newer than the path that we stored before the call, but not than one that was set since.
  recordIsNewer:
    probe: cns.listPending
    with: *volume
    value: >-
      (path == "" || path == saved[?"interlock.dev/located-at"].orValue(""))
      && result.exists(record, record.?diskPath.orValue(path) != path)
  diskExists: { probe: cns.diskExists, with: &file { diskPath: "${path}", diskUUID: "${uuid}", vCenter: "${vCenter}" } }
  foundAsOther: { probe: cns.listedAs, with: *file, value: '!(result in ["", self.spec.volumeID])' }

rows:
  - name: protect-claim
    when: { held: true, claimIs: Unprotected }
    do: [{ addFinalizer: "${claimFinalizer}", object: claim }]

  - name: misnamed
    description: Every party finds a volume by the object's name, so the ID in this spec is not ours to act on.
    when: { wellNamed: false }
    waitsFor: spec.volumeID to match the name
    do:
      - run: report-failure
        with: { error: "spec.volumeID is ${self.spec.volumeID}, which does not match the name ${self.metadata.name}" }

  - name: restore-finalizer
    when: { held: false, owner: VMManaged, deleting: false }
    do: [addFinalizer: "${cviFinalizer}"]

  - name: follow-binding
    when: { rebound: true }
    do:
      - patch:
          spec:
            pvName: ${boundPv.metadata.name}
            pvcName: ${boundPv.spec.claimRef.name}
            pvcNamespace: ${boundPv.spec.claimRef[?"namespace"]}

  - name: belong-to-pv
    when: { orphaned: true, deleting: false }
    do: [addOwner: pv]

  - name: give-back
    when: { wanted: false, owner: VMManaged, succeeded: true }
    do: [run: give-back]

  - group: not-held
    when: { held: false }
    rows:
      - name: give-back-unheld
        description: Someone removed the finalizer, and it cannot be restored on an object that is being deleted.
        when: { owner: VMManaged, wanted: false }
        do: [run: give-back]
      - name: lost-finalizer
        when: { owner: VMManaged }
        waitsFor: the VMs to let go
        do: [{ run: report-failure, with: { error: the finalizer was removed while a VM has the disk } }]
      - { name: with-csi, when: { wanted: false, succeeded: true, current: true }, idle: true }
      - name: report-with-csi
        when: { wanted: false }
        do: [{ run: report-success, with: { side: CSIManaged, reason: "${restReason}" } }]

  - group: held
    when: { held: true }
    rows:
      - name: with-vm
        when: { wanted: true, owner: VMManaged, succeeded: true, current: true, hasPath: true }
        idle: true

      - group: in-catalog
        when: { listed: true }
        rows:
          - name: release
            description: The attach was cancelled before the disk left, or the disk is back and only this remains.
            when: { wanted: false }
            do:
              - { call: cns.acknowledge, with: *volume }
              - { run: report-success, with: { side: CSIManaged, reason: "${restReason}" } }
              - removeFinalizer: ${cviFinalizer}
          - name: withdraw-green
            description: A VM came while the disk was being put back. The status must stop saying that it is out.
            when: { owner: VMManaged, succeeded: true }
            do:
              - status: { phase: Pending }
              - condition: { type: Ready, status: "False", reason: Unregistering, message: CNS lists the volume again }
          - name: take-again
            description: A VM may be using the disk, so neither the gate nor a deletion may end the hand-over.
            when: { owner: VMManaged, nodeAttached: false, resizing: false }
            do:
              - { call: cns.locate, with: { volumeID: "${self.spec.volumeID}" }, as: disk }
              - run: take-out
          - name: take-again-later
            when: { owner: VMManaged }
            waitsFor: the VolumeAttachment to go or the resize to end
            recheck: ${settings.sweepInterval}
            do: [{ run: report-failure, with: { error: "CNS lists the volume again, and it is attached to a node or being resized" } }]

      - group: out-of-catalog
        when: { listed: false }
        rows:
          - name: take-recorded-path
            when: { recordIsNewer: true }
            do:
              - { call: cns.listPending, with: *volume, as: records }
              - patch: { spec: { diskPath: "${records[?0].diskPath}", diskUUID: "${records[?0].diskUUID}" } }
          - name: undo-hand-over
            when: { wanted: false }
            do:
              - { call: cns.acknowledge, with: *volume }
              - run: give-back
          - name: listed-under-other-id
            when: { hadOtherID: true, listedAsOther: true }
            do: [fail: 'CNS lists the disk as ${saved["interlock.dev/registered-as"].value()}']
          - name: path-unknown
            when: { hasPath: false }
            do: [fail: the disk is outside CNS and its path is unknown; set spec.diskPath]
          - name: found-under-other-id
            description: The disk may have come back with no register of ours, or after one whose answer was never stored.
            when: { foundAsOther: true }
            do:
              - { call: cns.listedAs, with: *file, as: listedID }
              - fail: CNS lists the disk as ${listedID}
          - name: keep-green
            description: The spec changed, for a second VM say, and the disk is still out.
            when: { owner: VMManaged, succeeded: true }
            do: [{ run: report-success, with: { side: VMManaged, reason: UnregisterSucceeded } }]
          - name: disk-missing
            description: Unlisted can also mean deleted, or just moved.
            when: { diskExists: false }
            do: [fail: "the volume is not in CNS, and there is no disk at ${path}"]
          - name: finish-hand-over
            do:
              - { call: cns.acknowledge, with: *volume }
              - { run: report-success, with: { side: VMManaged, reason: UnregisterSucceeded } }

  - group: wanted-and-in-catalog
    when: { wanted: true }
    rows:
      - name: being-deleted
        when: { deleting: true }
        do: [{ run: hold-back, with: { reason: BeingDeleted, message: this object is being deleted } }]
      - name: gate-off
        when: { enabled: false }
        waitsFor: the VMOwnedVolumes gate
        do: [{ run: hold-back, with: { reason: FeatureGateOff, message: the VMOwnedVolumes feature gate is off } }]
      - name: no-claim
        description: Without a claim to hold, nothing would stop the CSI driver from deleting the volume.
        when: { claimIs: [Missing, Deleting] }
        waitsFor: a bound claim
        do: [{ run: hold-back, with: { reason: ClaimNotBound, message: "the claim is missing, unbound or being deleted" } }]
      - name: attached-to-node
        when: { nodeAttached: true }
        waitsFor: the VolumeAttachment to go
        do: [{ run: hold-back, with: { reason: AttachedToNode, message: the volume has a VolumeAttachment } }]
      - name: being-resized
        when: { resizing: true }
        waitsFor: the resize to end
        do: [{ run: hold-back, with: { reason: Resizing, message: the claim is being resized } }]
      - name: hand-over
        do:
          - { call: cns.locate, with: { volumeID: "${self.spec.volumeID}" }, as: disk }
          - { addFinalizer: "${claimFinalizer}", object: claim }
          - run: take-out

sequences:
  take-out:
    - addFinalizer: ${cviFinalizer}
    - patch:
        spec: { diskPath: "${disk.diskPath}", diskUUID: "${disk.?diskUUID}" }
        metadata:
          annotations:
            interlock.dev/located-at: ${disk.diskPath}
            interlock.dev/located-uuid: ${disk.?diskUUID.orValue("")}
            interlock.dev/vcenter: ${disk.vCenter}
            interlock.dev/disk-type: ${disk.diskType}
            interlock.dev/storage-policy-id: ${disk.?storagePolicyID.orValue("")}
            interlock.dev/cluster-id: ${disk.?clusterID.orValue("")}
            interlock.dev/cluster-flavor: ${disk.?clusterFlavor.orValue("")}
            interlock.dev/registered-as: null
            interlock.dev/registered-at: null
    # From here on the guards refuse both. Either may have begun while CNS was being asked.
    - confirm: [nodeAttached, resizing]
    - call: cns.unregister
      with: { volumeID: "${self.spec.volumeID}", vCenter: "${disk.vCenter}", diskType: "${disk.diskType}" }
      as: record
    - patch: { spec: { diskPath: "${record.?diskPath}", diskUUID: "${record.?diskUUID}" } }
    - { call: cns.acknowledge, with: *volume }
    - { run: report-success, with: { side: VMManaged, reason: UnregisterSucceeded } }

  give-back:
    - call: cns.register
      with:
        volumeID: ${self.spec.volumeID}
        vCenter: ${vCenter}
        diskPath: ${self.spec.?diskPath}
        diskUUID: ${uuid}
        diskType: ${saved[?"interlock.dev/disk-type"]}
        clusterID: ${saved[?"interlock.dev/cluster-id"]}
        clusterFlavor: ${saved[?"interlock.dev/cluster-flavor"]}
        storagePolicyID: >-
          ${[saved[?"interlock.dev/storage-policy-id"].orValue(""),
             pv.?spec.csi.volumeAttributes.storagePolicyID.orValue(""),
             class.?parameters.storagePolicyID.orValue("")].filter(id, id != "")[?0]}
        pv: { name: "${self.spec.pvName}", labels: "${pv.?metadata.labels}" }
        claim: { name: "${self.spec.pvcName}", namespace: "${self.spec.pvcNamespace}", labels: "${claim.?metadata.labels}" }
      as: listedID
      cases:
        - when: listedID != self.spec.volumeID
          do:
            - patch:
                metadata:
                  annotations: { interlock.dev/registered-as: "${listedID}", interlock.dev/registered-at: "${path}" }
            - fail: CNS registered the disk as ${listedID}, and the PV names it ${self.spec.volumeID}
    - { run: report-success, with: { side: CSIManaged, reason: RegisterSucceeded } }
    - removeFinalizer: ${cviFinalizer}

  hold-back:
    - status: { ownership: CSIManaged, phase: Pending, error: "" }
    - condition: { type: Ready, status: "False", reason: "${reason}", message: "${message}" }
    - removeFinalizer: ${cviFinalizer}

  report-success:
    - status: { ownership: "${side}", phase: Succeeded, error: "" }
    - condition: { type: Ready, status: "True", reason: "${reason}" }

  report-failure:
    - status: { ownership: "${ownership}", phase: Failed, error: "${error}" }
    - condition: { type: Ready, status: "False", reason: ReconcileFailed, message: "${error}" }

onFault:
  - { run: report-failure, with: { error: "volume ${self.spec.volumeID}: ${fault.message}" } }
