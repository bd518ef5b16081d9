# yaml-language-server: $schema=../../generated/documents.schema.json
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
  - { name: immediate, when: { immediate: true }, fresh: [class], do: [run: allow] }
  - include: by-snapshot
sequences:
  allow: [reply: null]
  hold: [reply: { reason: "waiting for ${awaited}" }]
  confine: [reply: { reason: "node(s) cannot restore the VolumeSnapshot ${snapshotKey}", terms: "${reading.terms}" }]
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Procedure
metadata: { name: look-up-nodes }
description: For the extender, when the scheduler sends only names. All the cached nodes, or the named ones as they are now.
input:
  type: object
  properties: { names: { type: array, items: { type: string } } }
output: { type: array, items: { resource: Node } }
reads:
  cached: { kind: Node }
  named: { kind: Node, names: "${input.names}", live: true }
facts:
  byName: has(input.names)
rows:
  - { name: all, when: { byName: false }, do: [reply: "${cached}"] }
  - { name: some, when: { byName: true }, do: [reply: "${named}"] }
