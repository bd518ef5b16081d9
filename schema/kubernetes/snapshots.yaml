# Installed by the CSI external-snapshotter, where a cluster has it.
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: VolumeSnapshot }
external: true
optional: true
group: snapshot.storage.k8s.io
version: v1
plural: volumesnapshots
shortNames: [vs]
scope: Namespaced
statusSubresource: true
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      required: [source]
      properties:
        volumeSnapshotClassName: { type: string }
        source:
          type: object
          properties:
            persistentVolumeClaimName: { type: string }
            volumeSnapshotContentName: { type: string }
    status:
      type: object
      properties:
        boundVolumeSnapshotContentName: { type: string }
        readyToUse: { type: boolean }
        volumeGroupSnapshotName: { type: string }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: VolumeSnapshotContent }
external: true
optional: true
group: snapshot.storage.k8s.io
version: v1
plural: volumesnapshotcontents
shortNames: [vsc]
scope: Cluster
statusSubresource: true
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      required: [deletionPolicy, driver, source, volumeSnapshotRef]
      properties:
        deletionPolicy: { type: string, enum: [Retain, Delete] }
        driver: { type: string }
        volumeSnapshotClassName: { type: string }
        sourceVolumeMode: { type: string }
        source:
          type: object
          properties:
            snapshotHandle: { type: string }
            volumeHandle: { type: string }
        volumeSnapshotRef:
          type: object
          required: [namespace, name]
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            namespace: { type: string }
            name: { type: string }
            uid: { type: string }
        # Where the snapshot can be restored. The released CRD has neither field; the second is the name in a draft.
        nodeAffinity: &terms
          type: array
          items:
            type: object
            properties:
              matchLabelExpressions:
                type: array
                items:
                  type: object
                  required: [key, values]
                  properties:
                    key: { type: string }
                    values: { type: array, items: { type: string } }
        accessibleTopology: *terms
    status:
      type: object
      properties:
        snapshotHandle: { type: string }
        readyToUse: { type: boolean }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: VolumeSnapshotClass }
external: true
optional: true
group: snapshot.storage.k8s.io
version: v1
plural: volumesnapshotclasses
scope: Cluster
schema: { type: object }
