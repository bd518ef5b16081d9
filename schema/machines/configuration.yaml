# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: MachineConfiguration }
group: unbounded-kube.io
version: v1alpha3
plural: machineconfigurations
shortNames: [mc]
scope: Cluster
statusSubresource: true
printerColumns:
  - { name: Latest Version, type: integer, jsonPath: .status.latestVersion }
  - { name: Update Strategy, type: string, jsonPath: .spec.updateStrategy.type }
  - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
schema:
  description: What the nodes of some Machines are made from. Each template that is deployed is kept as a version.
  type: object
  required: [spec]
  x-kubernetes-validations:
    - { rule: size(self.metadata.name) <= 63, message: "the name goes into a label, so it can have at most 63 characters" }
  properties:
    spec:
      type: object
      required: [template]
      properties:
        template:
          type: object
          properties:
            kubernetes:
              type: object
              properties:
                version: { type: string }
                nodeLabels: { type: object, additionalProperties: { type: string } }
                registerWithTaints:
                  type: array
                  items:
                    description: An object {key, value, effect}, or the text key=value:Effect.
                    x-kubernetes-preserve-unknown-fields: true
                    pattern: ^[^=:]+(=[^=:]*)?:(NoSchedule|PreferNoSchedule|NoExecute)$
            agent: { type: object, required: [image], properties: { image: { description: The root filesystem of the node., type: string } } }
        machineSelector:
          description: The Machines that get it if they name no configuration. Without it, none do.
          type: object
          x-kubernetes-map-type: atomic
          properties:
            matchLabels: { type: object, additionalProperties: { type: string } }
            matchExpressions:
              type: array
              items:
                type: object
                required: [key, operator]
                properties:
                  key: { type: string }
                  operator: { type: string, enum: [In, NotIn, Exists, DoesNotExist] }
                  values: { type: array, items: { type: string } }
        priority: { description: Among those that match the highest wins., type: integer, format: int32, default: 0 }
        revisionHistoryLimit: { type: integer, format: int32, minimum: 0, default: 10 }
        updateStrategy:
          type: object
          properties:
            type: { type: string, enum: [OnDelete, RollingUpdate], default: OnDelete }
            maxUnavailable: { description: By default 1., type: integer, format: int32, minimum: 0 }
    status:
      type: object
      properties:
        latestVersion: { description: The highest number ever issued., type: integer, format: int32 }
        currentVersion: { description: "The version that can still be edited, or 0.", type: integer, format: int32 }
        unavailableMachines: { description: Those that the roll-out has taken and that are not yet Ready., type: array, items: { type: string } }
        conditions: { type: conditions }
