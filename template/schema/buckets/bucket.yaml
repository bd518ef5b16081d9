# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: Bucket }
group: example.com
version: v1
plural: buckets
scope: Namespaced
statusSubresource: true
printerColumns:
  - { name: Bucket, type: string, jsonPath: .status.bucketName }
  - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
schema:
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      properties:
        protected: { description: It cannot be deleted while this is true., type: boolean, default: false }
    status:
      type: object
      properties:
        bucketName: { description: Its name in the store., type: string }
        observedGeneration: { type: integer }
        conditions: { type: conditions }
