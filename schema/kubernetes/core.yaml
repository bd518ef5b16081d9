# Built-in kinds, with only the fields that our tables use.
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: Namespace }
external: true
group: ""
version: v1
plural: namespaces
shortNames: [ns]
scope: Cluster
statusSubresource: true
schema:
  type: object
  properties:
    status:
      type: object
      properties:
        phase: { type: string, enum: [Active, Terminating] }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: Pod }
external: true
group: ""
version: v1
plural: pods
shortNames: [po]
scope: Namespaced
statusSubresource: true
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      properties:
        nodeName: { type: string }
        volumes:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: { type: string }
              ephemeral: { type: object, x-kubernetes-preserve-unknown-fields: true }
              persistentVolumeClaim:
                type: object
                required: [claimName]
                properties:
                  claimName: { type: string }
    status:
      type: object
      properties:
        phase: { type: string }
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
metadata: { name: Node }
external: true
group: ""
version: v1
plural: nodes
shortNames: ["no"]
scope: Cluster
statusSubresource: true
schema: { type: object }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: StatefulSet }
external: true
group: apps
version: v1
plural: statefulsets
shortNames: [sts]
scope: Namespaced
statusSubresource: true
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      properties:
        replicas: { type: integer }
        volumeClaimTemplates:
          type: array
          items:
            type: object
            properties:
              metadata: { type: object, properties: { name: { type: string } } }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: Secret }
external: true
group: ""
version: v1
plural: secrets
scope: Namespaced
schema:
  type: object
  properties:
    data: { type: object, additionalProperties: { type: string } }
