# Installed by the CSI external-snapshotter, where a cluster has it.
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: VolumeSnapshot }
external: true
optional: true
group: snapshot.storage.k8s.io
version: v1
plural: volumesnapshots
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
        source:
          type: object
          properties:
            persistentVolumeClaimName: { type: string }
