# Built-in storage kinds, with only the fields that our tables use.
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: PersistentVolume }
external: true
group: ""
version: v1
plural: persistentvolumes
shortNames: [pv]
scope: Cluster
statusSubresource: true
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      properties:
        capacity: { type: object, additionalProperties: { type: string } }
        storageClassName: { type: string }
        persistentVolumeReclaimPolicy: { type: string, enum: [Retain, Delete, Recycle] }
        nodeAffinity:
          type: object
          properties:
            required:
              type: object
              required: [nodeSelectorTerms]
              properties:
                nodeSelectorTerms:
                  type: array
                  items:
                    type: object
                    properties:
                      matchExpressions: &requirements
                        type: array
                        items:
                          type: object
                          required: [key, operator]
                          properties:
                            key: { type: string }
                            operator: { type: string }
                            values: { type: array, items: { type: string } }
                      matchFields: *requirements
        claimRef:
          type: object
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            namespace: { type: string }
            name: { type: string }
            uid: { type: string }
        csi:
          type: object
          required: [driver, volumeHandle]
          properties:
            driver: { type: string }
            volumeHandle: { type: string }
            volumeAttributes: { type: object, additionalProperties: { type: string } }
            controllerPublishSecretRef: &secretRef
              type: object
              properties:
                namespace: { type: string }
                name: { type: string }
            controllerExpandSecretRef: *secretRef
            nodeStageSecretRef: *secretRef
            nodePublishSecretRef: *secretRef
            nodeExpandSecretRef: *secretRef
    status:
      type: object
      properties:
        phase: { type: string, enum: [Pending, Available, Bound, Released, Failed] }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: PersistentVolumeClaim }
external: true
group: ""
version: v1
plural: persistentvolumeclaims
shortNames: [pvc]
scope: Namespaced
statusSubresource: true
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      properties:
        accessModes: { type: array, items: { type: string } }
        volumeMode: { type: string }
        storageClassName: { type: string }
        volumeAttributesClassName: { type: string }
        volumeName: { type: string }
        dataSource: &dataSource
          type: object
          required: [kind, name]
          properties:
            apiGroup: { type: string, nullable: true }
            kind: { type: string }
            name: { type: string }
            namespace: { type: string }
        dataSourceRef: *dataSource
        resources:
          type: object
          properties:
            requests: { type: object, additionalProperties: { type: string } }
    status:
      type: object
      properties:
        phase: { type: string, enum: [Pending, Bound, Lost] }
        capacity: { type: object, additionalProperties: { type: string } }
        conditions:
          type: array
          items:
            type: object
            required: [type, status]
            properties:
              type: { type: string }
              status: { type: string }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: StorageClass }
external: true
group: storage.k8s.io
version: v1
plural: storageclasses
scope: Cluster
schema:
  type: object
  properties:
    parameters: { type: object, additionalProperties: { type: string } }
    volumeBindingMode: { type: string, enum: [Immediate, WaitForFirstConsumer] }
    allowedTopologies:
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
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: VolumeAttachment }
external: true
group: storage.k8s.io
version: v1
plural: volumeattachments
scope: Cluster
statusSubresource: true
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      required: [attacher, source]
      properties:
        attacher: { type: string }
        source:
          type: object
          properties:
            persistentVolumeName: { type: string }
