# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: MachineConfigurationVersion }
group: unbounded-kube.io
version: v1alpha3
plural: machineconfigurationversions
shortNames: [mcv]
scope: Cluster
statusSubresource: true
printerColumns:
  - { name: Configuration, type: string, jsonPath: '.metadata.labels.unbounded-kube\.io/machine-configuration' }
  - { name: Version, type: integer, jsonPath: .spec.version }
  - { name: Deployed, type: boolean, jsonPath: .status.deployed }
  - { name: Machines, type: integer, jsonPath: .status.deployedMachines }
  - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
schema:
  description: One template of a MachineConfiguration. It is found by its name, CONFIGURATION-vNUMBER.
  type: object
  required: [spec]
  x-kubernetes-validations:
    - rule: "!oldSelf.?status.?deployed.orValue(false) || self.spec == oldSelf.spec && self.?status.?deployed.orValue(false)"
      message: a deployed version cannot be changed, and stays deployed
  properties:
    spec:
      type: object
      required: [template, version]
      properties:
        version: { type: integer, format: int32, minimum: 1 }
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
    status:
      type: object
      properties:
        deployed: { type: boolean }
        deployedMachines: { description: The Machines that refer to it in their spec or their status., type: integer, format: int32 }
        conditions: { type: conditions }
