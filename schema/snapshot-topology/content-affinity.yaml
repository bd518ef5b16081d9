# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: TransitionTable
metadata: { name: content-affinity }
description: For a VolumeSnapshotClass that opts in, notes on each content the node affinity of the volume that it was taken from.
for: VolumeSnapshotContent

reads:
  class: { kind: VolumeSnapshotClass, name: "${self.spec.?volumeSnapshotClassName}" }
  volumes:
    kind: PersistentVolume
    by: { spec.csi.volumeHandle: "${self.spec.source.?volumeHandle}" }
    where: it.spec.csi.driver == self.spec.driver
  selectorTerms: volumes[0].spec.?nodeAffinity.required.nodeSelectorTerms.orValue([])
  # One term for each, as merging them key by key would admit pairs that the volume never had.
  terms: >-
    selectorTerms.map(term, {"matchLabelExpressions": term.?matchExpressions.orValue([]).map(e, {"key": e.key, "values": e.values})})

facts:
  open: >-
    has(self.spec.source.volumeHandle) && !has(self.metadata.deletionTimestamp)
    && !self.metadata.?annotations[?affinityKey].hasValue() && size(termsOf(self).terms) == 0
  optedIn: class.?metadata.annotations[?optInKey].orValue("") == "true"
  sourceIs: >-
    size(volumes) == 0 ? "Gone"
    : selectorTerms.all(term, !has(term.matchFields) && term.?matchExpressions.orValue([]).all(e, e.operator == "In")) ? "Plain" : "Intricate"

rows:
  - { name: settled, when: { open: false }, idle: true }
  - { name: not-opted-in, when: { optedIn: false }, idle: true }
  - { name: fill, when: { sourceIs: Plain }, do: [patch: { metadata: { annotations: { interlock.dev/node-affinity: "${toJson(terms)}" } } }] }
  - name: source-gone
    when: { sourceIs: Gone }
    fresh: [volumes]
    do: [{ run: ask-for-help, with: { why: "No PersistentVolume has the handle ${self.spec.source.volumeHandle}" } }]
  - name: source-intricate
    when: { sourceIs: Intricate }
    do: [{ run: ask-for-help, with: { why: "The node affinity of ${volumes[0].metadata.name} uses more than the operator In on labels" } }]

sequences:
  ask-for-help:
    - event:
        type: Warning
        reason: SnapshotTopologyUnknown
        note: ${why}. Pods that restore this wait until you set the annotation ${affinityKey}; [] allows every node.
