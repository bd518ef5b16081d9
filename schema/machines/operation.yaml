# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: MachineOperation }
group: unbounded-kube.io
version: v1alpha3
plural: machineoperations
shortNames: [mop]
scope: Cluster
statusSubresource: true
printerColumns:
  - { name: Machine, type: string, jsonPath: .spec.machineRef }
  - { name: Operation, type: string, jsonPath: ".spec['operationKind','operationName']" }
  - { name: Phase, type: string, jsonPath: .status.phase }
  - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
schema:
  description: One action on one Machine.
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      required: [machineRef]
      x-kubernetes-validations:
        - { rule: has(self.operationKind) != has(self.operationName), message: set exactly one of operationKind and operationName }
        - rule: has(self.operationKind) == has(oldSelf.operationKind) && has(self.parameters) == has(oldSelf.parameters)
          message: &fixed only ttlSecondsAfterFinished can be changed
      properties:
        machineRef: { type: string, minLength: 1, x-kubernetes-validations: &immutable [{ rule: self == oldSelf, message: *fixed }] }
        operationKind: { type: string, enum: [SoftReboot, HardReboot], x-kubernetes-validations: *immutable }
        operationName:
          description: The older spelling. Reboot means SoftReboot.
          type: string
          enum: [Reboot, HardReboot]
          x-kubernetes-validations: *immutable
        parameters: { type: object, additionalProperties: { type: string }, x-kubernetes-validations: *immutable }
        ttlSecondsAfterFinished: { description: Without it the object is kept., type: integer, format: int32, minimum: 0 }
    status:
      type: object
      properties:
        phase: { description: Complete and Failed are final., type: string, enum: ["", Pending, InProgress, Complete, Failed] }
        message: { type: string }
        startedAt: { type: string, format: date-time }
        completedAt: { type: string, format: date-time }
        invocationID: { description: "Of the node's container, before a SoftReboot.", type: string }
        conditions: { type: conditions }
