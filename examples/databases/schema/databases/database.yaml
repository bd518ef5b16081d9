# yaml-language-server: $schema=../../../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: Database }
group: example.com
version: v1
plural: databases
scope: Namespaced
statusSubresource: true
printerColumns:
  - { name: ID, type: string, jsonPath: .status.id }
  - { name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason' }
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      required: [secretName]
      properties:
        secretName:
          description: It gets the keys host and password.
          type: string
          minLength: 1
          maxLength: 253
          x-kubernetes-validations: [{ rule: self == oldSelf, message: it cannot be changed }]
        rotateEvery: { description: Without it the password stays., type: string, pattern: "^[1-9][0-9]{0,4}[hms]$" }
        deletionPolicy: { type: string, enum: [Retain, Delete], default: Retain }
    status:
      type: object
      properties:
        id: { description: The provider's., type: string }
        passwordIssuedAt: { type: string, format: date-time }
        observedGeneration: { type: integer }
        conditions: { type: conditions }
