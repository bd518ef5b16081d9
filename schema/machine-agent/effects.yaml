# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Effects
metadata: { name: slots }
description: The two containers, kube1 and kube2. Every call but restart and restartKubelet can be repeated to no further effect.
faults:
  HostFailed: { description: "A command, a file or a download failed, and the call is over.", retry: true }
methods:
  active:
    description: The slot that is the node, or that a repave would go back to.
    <<: &looks { readOnly: true, deadline: 10m, faults: [HostFailed] }
    output:
      type: object
      required: [slot, spare, built, invocationID]
      properties:
        slot: &slot { type: string, enum: [kube1, kube2] }
        spare: *slot
        built: { description: A new host has only the applied configuration., type: boolean }
        invocationID: { description: It changes whenever the container starts., type: string }
  hosts:
    description: This host, as a list for sweeps.
    <<: *looks
    output:
      type: array
      items:
        type: object
        required: [tokenSecret]
        properties: { tokenSecret: { description: The name of the Secret of its bootstrap token., type: string } }
  differs:
    description: Whether the template, laid over the applied configuration, gives another node than the one that there is.
    <<: *looks
    input: { type: object, required: [version], properties: { version: &version { resource: MachineConfigurationVersion } } }
    output: { type: boolean }
  build:
    description: Makes a slot that does not run, from an empty folder.
    <<: &acts { settle: "${settings.settleTime}", deadline: 20m, faults: [HostFailed] }
    deadline: 1h
    input: { type: object, required: [slot, version], properties: { slot: *slot, version: *version } }
  quiesce:
    description: Stops the kubelet and containerd, if it can.
    <<: &onSlot { <<: *acts, input: { type: object, required: [slot], properties: { slot: *slot } } }
  stop: { <<: *onSlot, description: "Stops the container, and keeps it from starting with the host." }
  start: { <<: *onSlot, description: "Starts the container, now and with the host." }
  restart: { <<: *onSlot, description: Restarts the container. }
  bringUp: { <<: *onSlot, description: "Starts containerd and the kubelet, and waits for the kubelet to be active." }
  restartKubelet: { <<: *onSlot, description: Restarts the kubelet. }
  adopt: { <<: *onSlot, description: Stores the configuration from which the slot was built as its applied one. }
  remove: { <<: *onSlot, description: Deletes all files of a slot that does not run. }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Effects
metadata: { name: journal }
description: What the agent must remember through a crash or a loss of power. It is a file, as the cluster may be out of reach.
faults:
  HostFailed: { description: The file cannot be read or written., retry: true }
methods:
  read:
    description: The entry. A host with no file is Steady.
    readOnly: true
    deadline: 1m
    faults: [HostFailed]
    output:
      type: object
      required: [stage, down, nodeUID]
      properties: &entry
        stage: { type: string, enum: [Steady, Switching, RollingBack, Retiring, Succeeded, Failed] }
        down: { description: We have stopped the active slot's kubelet and owe it a start., type: boolean }
        nodeUID: { description: Of the Node that was last seen. Empty for none., type: string }
        from: &slot { type: string, enum: [kube1, kube2] }
        to: *slot
        error: { description: Why the repave is rolled back., type: string }
        request:
          description: What the repave serves, as it was read at the start.
          type: object
          required: [machineUID, repaveCounter, nodeUID, name, version]
          properties:
            machineUID: { type: string }
            repaveCounter: { type: integer }
            nodeUID: { type: string }
            name: { type: string }
            version: { type: integer }
  write:
    description: Changes these fields, all or none. The stage Steady drops those of a repave.
    settle: ${settings.settleTime}
    deadline: 1m
    faults: [HostFailed]
    input: { type: object, properties: *entry }
