# yaml-language-server: $schema=generated/installation.schema.json
# Interlock on a vSphere Supervisor. Copy this over interlock.yaml, and set the image.
image: localhost/interlock:dev
# The CSI driver's own namespace, so that the pods mount its Secret, and follow when its password changes.
namespace: vmware-system-csi
# Each needs a control-plane node of its own. On a Supervisor with only one, write 1.
replicas: 2
controllers: [volume-ownership, namespace-transfer]

# The driver's ca-file is a file on the control-plane nodes, and vCenter is reached from their network.
nodeSelector: { node-role.kubernetes.io/control-plane: '' }
tolerations:
  - { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
hostNetwork: true
volumes:
  - { name: vcenter-ca, hostPath: { path: /etc/vmware/wcp/tls, type: Directory } }
volumeMounts:
  - { name: vcenter-ca, mountPath: /etc/vmware/wcp/tls, readOnly: true }
# As the driver does, use the API server on the same node.
env:
  - { name: KUBERNETES_SERVICE_HOST, value: 127.0.0.1 }
  - { name: KUBERNETES_SERVICE_PORT, value: '6443' }
# Other programs on those nodes have the usual ports.
ports: { webhook: 19443, metrics: 19480, health: 19481 }
priorityClassName: system-cluster-critical
