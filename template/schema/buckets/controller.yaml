# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: buckets }
description: Gives each Bucket a bucket in an object store.

constants:
  finalizer: example.com/bucket

settings:
  endpoint: { description: The base URL of the store., type: string, default: "" }
  tokenFile: { description: "Holds a bearer token, if the store wants one.", type: string, default: "" }
  settleTime: { description: How long a request whose reply was lost can still take effect., type: duration, default: 30s }

mounts:
  - { secret: store-credentials, path: /etc/store, optional: true }
