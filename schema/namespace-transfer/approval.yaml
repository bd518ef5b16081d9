# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: StorageTransferApproval }
group: interlock.dev
version: v1alpha1
plural: storagetransferapprovals
shortNames: [sta]
scope: Namespaced
statusSubresource: true
printerColumns:
  - { name: Kind, type: string, jsonPath: .spec.source.kind }
  - { name: Source, type: string, jsonPath: .spec.source.name }
  - { name: Target, type: string, jsonPath: .spec.targetNamespace }
  - { name: Request, type: string, jsonPath: .spec.requestName }
  - { name: Phase, type: string, jsonPath: .status.phase }
  - { name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Complete")].reason' }
  - { name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Complete")].message', priority: 1 }
  - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
schema:
  description: Lets one request take one claim or snapshot out of this namespace. Delete it to withdraw it.
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      required: [source, targetNamespace, requestName]
      x-kubernetes-validations: [{ rule: self == oldSelf, message: "the spec is immutable; delete this object and create another" }]
      properties:
        source:
          description: The object to give away. It must exist already.
          type: object
          required: [kind, name]
          properties:
            kind: { type: string, enum: [PersistentVolumeClaim, VolumeSnapshot] }
            name: &name { type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$' }
        targetNamespace: { description: The namespace of the request., type: string, maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$' }
        requestName: { <<: *name, description: The StorageTransferRequest that may take it. }
        requestToken: { description: "If either side has a token, the two must be equal.", type: string, maxLength: 1024 }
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
        sourceUID: { description: The one object that this approval covers., type: string }
        requestUID: { description: The one request that uses it., type: string }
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
