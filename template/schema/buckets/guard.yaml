# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Guard
metadata: { name: bucket-deletion }
for: Bucket
operations: [DELETE]
onError: deny
failurePolicy: Fail
facts:
  protected: oldObject.spec.protected
rows:
  - { name: protected, when: { protected: true }, deny: 'The Bucket "${request.name}" is protected. Set spec.protected to false first.' }
  - { name: unprotected, when: { protected: false }, allow: true }
