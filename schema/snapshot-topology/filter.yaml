apiVersion: interlock.dev/v1alpha1
kind: Procedure
metadata: { name: restore-limit }
description: For the extender. Where a pod with this claim may go.
uses: [restoring]
input:
  type: object
  required: [claimNamespace, name]
  properties: { claimNamespace: { type: string }, name: { type: string } }
output:
  description: Null for anywhere.
  type: object
  nullable: true
  required: [reason]
  properties:
    reason: { description: For the nodes that it rejects., type: string }
    terms: { description: Absent if it rejects them all., type: array, items: { x-kubernetes-preserve-unknown-fields: true } }
subject: { kind: PersistentVolumeClaim, namespace: "${input.claimNamespace}", name: "${input.name}", live: true }
facts:
  exists: self != null
rows:
  - name: no-claim
    when: { exists: false }
    do: [{ run: hold, with: { awaited: "the PersistentVolumeClaim ${input.claimNamespace}/${input.name} to exist" } }]
  - { name: no-restore, when: { restores: false }, do: [run: allow] }
  - { name: immediate, when: { immediate: true }, do: [run: allow] }
  - include: by-snapshot
sequences:
  allow: [reply: null]
  hold: [reply: { reason: "waiting for ${awaited}" }]
  confine: [reply: { reason: "node(s) cannot restore the VolumeSnapshot ${snapshotKey}", terms: "${reading.terms}" }]
---
apiVersion: interlock.dev/v1alpha1
kind: Procedure
metadata: { name: look-up-nodes }
description: For the extender, when the scheduler sends only names.
input:
  type: object
  required: [names, live]
  properties: { names: { type: array, items: { type: string } }, live: { type: boolean } }
output: { type: array, items: { resource: Node } }
reads:
  nodes: { kind: Node, names: "${input.names}" }
facts:
  live: input.live
rows:
  - { name: cached, when: { live: false }, do: [reply: "${nodes}"] }
  - { name: live, when: { live: true }, fresh: [nodes], do: [reply: "${nodes}"] }
