# yaml-language-server: $schema=../../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Sweep
metadata: { name: pending-unregisters }
description: Runs once, at start.
list: { call: cns.listPending }
key: ${item.volumeID}
subject: { kind: CsiVolumeInfo, name: "${cviPrefix + item.volumeID}" }

facts:
  exists: self != null
  owner: self.?status.ownership.orValue("CSIManaged")

rows:
  - name: orphan
    when: { exists: false }
    do: [&acknowledge { call: cns.acknowledge, with: { volumeID: "${item.volumeID}" } }]
  - { name: double-acknowledge, when: { owner: VMManaged }, do: [*acknowledge] }
  - name: finish
    when: { owner: CSIManaged }
    do:
      - patch: { spec: { diskPath: "${item.?diskPath}", diskUUID: "${item.?diskUUID}" } }
      - status: { ownership: VMManaged, phase: Succeeded, error: "" }
      - condition: { type: Ready, status: "True", reason: UnregisterSucceeded }
      - *acknowledge
