# yaml-language-server: $schema=generated/installation.schema.json
# What `npx cdk8s synth` installs. Every key is optional, and docs/operations.md describes them.
image: localhost/interlock:dev
namespace: interlock-system
replicas: 2
controllers: [volume-ownership, namespace-transfer, storage-placement, snapshot-topology, machines]
# A gate that is left out follows the cluster. Outside a vSphere Supervisor, VMOwnedVolumes is then off.
# DiskDecommission is off unless you set it here.
featureGates: {}
settings: {}
certificates: self
