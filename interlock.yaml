# What `npx cdk8s synth` installs. Every key is optional, and docs/operations.md describes them.
image: localhost/interlock:dev
namespace: interlock-system
replicas: 2
controllers: [volume-ownership, namespace-transfer]
# A gate that is left out follows the cluster. Outside a vSphere Supervisor, VMOwnedVolumes is then off.
featureGates: {}
settings: {}
certificates: self
