# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Effects
metadata: { name: store }
description: The controller's only way out of the cluster.
faults:
  Refused: { description: "The store said no, and nothing changed.", retry: true }
methods:
  exists:
    description: Whether the store has this bucket.
    readOnly: true
    deadline: 10s
    faults: [Refused]
    input: &named { type: object, required: [name], properties: { name: { type: string } } }
    output: { type: boolean }
  create:
    description: Makes the bucket, unless it is there.
    <<: &changes { settle: "${settings.settleTime}", deadline: 10s, faults: [Refused], input: *named }
  remove:
    description: Deletes the bucket and all that it holds, if it is there.
    <<: *changes
