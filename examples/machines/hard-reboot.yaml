apiVersion: unbounded-kube.io/v1alpha3
kind: MachineOperation
metadata: { name: power-cycle }
spec: { machineRef: simulated, operationKind: HardReboot, ttlSecondsAfterFinished: 300 }
