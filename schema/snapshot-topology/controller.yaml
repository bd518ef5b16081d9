# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: snapshot-topology }
description: Keeps a pod off the nodes where the snapshot that it restores cannot be reached.

constants:
  affinityKey: interlock.dev/node-affinity
  optInKey: interlock.dev/node-affinity-from-source

settings:
  address:
    description: Where the extender listens, as host:port. It has no authentication.
    type: string
    default: 127.0.0.1:8888

schedulerExtender: { addressSetting: address }

functions:
  termsOf:
    description: Where a snapshot can be restored, from a field of its content or else from the annotation.
    parameters: { content: { resource: VolumeSnapshotContent } }
    returns: &reading
      type: object
      required: [terms]
      properties:
        problem: { description: Why there are no terms to go by., type: string }
        terms: &terms
          type: array
          items:
            type: object
            properties:
              matchLabelExpressions:
                type: array
                items:
                  type: object
                  required: [key, values]
                  properties: { key: { type: string }, values: { type: array, items: { type: string } } }
  overlap:
    description: Whether some node could satisfy both lists.
    parameters: { one: *terms, other: *terms }
    returns: { type: boolean }
  toJson:
    parameters: { terms: *terms }
    returns: { type: string }
  digest:
    description: A short text that changes when this one does.
    parameters: { text: { type: string } }
    returns: { type: string }
