# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: machine-agent }
description: Runs on a host whose Kubernetes node is a systemd-nspawn container, and restarts or replaces that container.

agent:
  of: machines
  role: unbounded-bootstrapper-machine
  group: system:bootstrappers
  identity:
    machineName: { description: From the applied configuration., example: a }
    nodeName: { description: The name of the host., example: host }
  sees:
    Machine: { name: "${machineName}" }
    Node: { name: "${nodeName}" }
    MachineOperation: { labels: { unbounded-kube.io/machine: "${machineName}" } }

settings:
  kubernetesSource:
    description: Holds VERSION/bin/linux/ARCH/kubelet and kubectl, each with a .sha256 beside it. An https, http or file URL.
    type: string
    default: https://dl.k8s.io/release
  registryAuthFile:
    description: A Docker config.json with the logins for private registries.
    type: string
    default: ""
  checkInterval:
    description: How often to look for work on the host that was left half done.
    type: duration
    default: 15s
  settleTime:
    description: How long a command of an agent that has died may take to reach systemd. The job that it starts is awaited besides.
    type: duration
    default: 5s
  simulatedRoot:
    description: For a simulated host, the folder that stands for its root.
    type: string
    default: ""
  simulatedCommands:
    description: For a simulated host, the URL that takes its commands.
    type: string
    default: ""
