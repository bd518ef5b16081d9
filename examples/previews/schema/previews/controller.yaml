# yaml-language-server: $schema=../../../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: previews }
description: Runs short-lived copies of an application.
---
# yaml-language-server: $schema=../../../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: Preview }
group: example.com
version: v1
plural: previews
scope: Namespaced
statusSubresource: true
printerColumns:
  - { name: State, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason' }
  - { name: Expires, type: string, jsonPath: .status.expiresAt }
schema:
  type: object
  required: [spec]
  properties:
    metadata: { type: object, properties: { name: { type: string, maxLength: 30, pattern: &word "^[a-z]([-a-z0-9]*[a-z0-9])?$" } } }
    spec:
      type: object
      required: [components]
      properties:
        lifetime: { description: From its creation., type: string, default: 24h, pattern: "^[0-9]{1,5}[hms]$" }
        components:
          type: array
          maxItems: 20
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [name]
          items:
            type: object
            required: [name, image]
            properties:
              name: { type: string, maxLength: 30, pattern: *word }
              image: { type: string }
              replicas: { type: integer, minimum: 0, default: 1 }
              port: { description: With it the component gets a Service., type: integer, minimum: 1, maximum: 65535 }
    status:
      type: object
      properties:
        expiresAt: { type: string, format: date-time }
        observedGeneration: { type: integer }
        conditions: { type: conditions }
