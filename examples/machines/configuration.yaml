apiVersion: unbounded-kube.io/v1alpha3
kind: MachineConfiguration
metadata: { name: workers }
spec:
  machineSelector: { matchLabels: { role: worker } }
  template:
    kubernetes:
      version: v1.34.3
      registerWithTaints: [{ key: dedicated, value: batch, effect: NoSchedule }]
