# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: StorageTransferRequest }
group: interlock.dev
version: v1alpha1
plural: storagetransferrequests
shortNames: [str]
scope: Namespaced
statusSubresource: true
printerColumns:
  - { name: Kind, type: string, jsonPath: .spec.source.kind }
  - { name: From, type: string, jsonPath: .spec.source.namespace }
  - { name: Source, type: string, jsonPath: .spec.source.name }
  - { name: Target, type: string, jsonPath: .status.targetName }
  - { name: Phase, type: string, jsonPath: .status.phase }
  - { name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Complete")].reason' }
  - { name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Complete")].message', priority: 1 }
  - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
schema:
  description: Asks for a claim or a snapshot of another namespace to be moved into this one.
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      required: [source, approvalName]
      x-kubernetes-validations: [{ rule: self == oldSelf, message: "the spec is immutable; delete this object and create another" }]
      properties:
        source:
          description: The object to move.
          type: object
          required: [kind, name, namespace]
          properties:
            kind: { type: string, enum: [PersistentVolumeClaim, VolumeSnapshot] }
            name: &name { type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$' }
            namespace: { type: string, maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$' }
        approvalName: { <<: *name, description: The StorageTransferApproval in the source's namespace. }
        targetName: { <<: *name, description: The name of the new object. By default that of the source. }
        token: { description: "If either side has a token, the two must be equal.", type: string, maxLength: 1024 }
    status:
      type: object
      properties:
        phase: { description: Complete and Failed are final., type: string, enum: [Pending, Preparing, Transferring, Complete, Failed] }
        complete: { description: Whether the phase is Complete., type: boolean }
        error:
          description: Set only when the phase is Failed.
          type: object
          required: [reason, message]
          properties:
            reason: { type: string }
            message: { type: string }
        startTime: { description: When the phase became Preparing., type: string, format: date-time }
        endTime: { description: When the phase became final., type: string, format: date-time }
        targetUID: { description: The object that the transfer ended with., type: string }
        volumeName: { description: The PersistentVolume of a claim., type: string }
        contentName: { description: The VolumeSnapshotContent that a snapshot had before., type: string }
        targetName: { description: The name of the new object., type: string }
        sourceUID: { description: The object that is being moved., type: string }
        restoredUID: { description: The object that a roll-back left in the source's namespace., type: string }
        stranded: { description: Neither namespace could take the object., type: boolean }
        snapshotHandle: { description: The storage system's name for a snapshot., type: string }
        savedPolicy: { description: The reclaim or deletion policy from before the transfer., type: string, enum: [Retain, Delete, Recycle] }
        manifest:
          description: What the new object gets from the source.
          type: object
          required: [labels, annotations]
          properties:
            labels: { type: object, additionalProperties: { type: string } }
            annotations: { type: object, additionalProperties: { type: string } }
            claimSpec:
              type: object
              properties:
                accessModes: { type: array, items: { type: string } }
                volumeMode: { type: string }
                storageClassName: { type: string }
                volumeAttributesClassName: { type: string }
                volumeName: { type: string }
                resources:
                  type: object
                  properties:
                    requests: { type: object, additionalProperties: { type: string } }
        conditions:
          description: While Complete is False, its reason says what is being waited for.
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [type]
          items:
            type: object
            required: [lastTransitionTime, message, reason, status, type]
            properties:
              type: { type: string, maxLength: 316 }
              status: { type: string, enum: ["True", "False", Unknown] }
              reason: { type: string, minLength: 1, maxLength: 1024 }
              message: { type: string, maxLength: 32768 }
              lastTransitionTime: { type: string, format: date-time }
