# yaml-language-server: $schema=generated/installation.schema.json
# What `npx cdk8s synth` installs. Every key is optional, and docs/operations.md describes them.
# For a vSphere Supervisor, start from deploy/supervisor.yaml.
image: localhost/interlock:dev
namespace: interlock-system
replicas: 2
# These work on any cluster. There are two more:
#   volume-ownership  needs the vSphere CSI driver's namespace and Secret.
#   machines          lets every bootstrap token read and write Machines.
controllers: [namespace-transfer, storage-placement, snapshot-topology]
# A gate that is left out follows the cluster. DiskDecommission is off unless you set it here.
featureGates: {}
settings: {}
certificates: self
