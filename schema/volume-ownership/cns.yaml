# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Effects
metadata: { name: cns }
description: vCenter's Cloud Native Storage catalog. No method here can delete a disk.

faults:
  Unreachable: { description: vCenter could not be asked. Nothing changed., retry: true }
  Refused: { description: vCenter answered with a fault. Nothing changed., retry: true }
  Unusable: { description: "The volume, the server or the configuration does not allow this.", retry: true }

methods:
  locate:
    description: >-
      Finds a listed volume, and gathers all that is needed to list it again. Fails unless the server can take it out
      and put it back under the same ID.
    readOnly: true
    deadline: ${settings.callDeadline}
    faults: &faults [Unreachable, Refused, Unusable]
    input:
      type: object
      required: [volumeID]
      properties:
        volumeID: { type: string }
    output:
      type: object
      required: [vCenter, diskPath, diskType]
      properties:
        vCenter: { type: string }
        diskPath: { type: string }
        diskUUID: { type: string }
        diskType: &diskType { description: What the disk is while it is out., type: string, enum: [LEGACY_DISK, FCD] }
        storagePolicyID: { type: string }
        clusterID: { type: string }
        clusterFlavor: { type: string }

  isListed:
    description: Whether the catalog has the volume. Without a vCenter, every configured one is asked.
    readOnly: true
    deadline: ${settings.callDeadline}
    faults: *faults
    input: &volume
      type: object
      required: [volumeID]
      properties:
        volumeID: { type: string }
        vCenter: { type: string }
    output: { type: boolean }

  diskExists:
    description: Whether a virtual disk is at this path, and has this UUID if one is given.
    readOnly: true
    deadline: ${settings.callDeadline}
    faults: *faults
    input: &disk
      type: object
      required: [diskPath]
      properties:
        diskPath: { type: string }
        diskUUID: { type: string }
        vCenter: { type: string }
    output: { type: boolean }

  listedAs:
    description: >-
      The ID under which the catalog has the disk at this path, or the empty string. It reads the catalog of a whole
      datastore, and finds nothing on a server whose catalog gives no paths.
    readOnly: true
    deadline: ${settings.callDeadline}
    faults: *faults
    input: *disk
    output: { type: string }

  survey:
    description: Whether the catalog has each of many volumes, asked in batches. Leaves out those that may be on a vCenter that is down.
    readOnly: true
    deadline: ${settings.callDeadline}
    faults: *faults
    input:
      type: object
      required: [volumeIDs]
      properties:
        volumeIDs: { type: array, items: { type: string } }
    output:
      type: array
      items:
        type: object
        required: [volumeID, listed]
        properties:
          volumeID: { type: string }
          listed: { type: boolean }

  listPending:
    description: The unregisters that nobody has acknowledged, of one volume or of all. Only two-phase servers keep any.
    readOnly: true
    deadline: ${settings.callDeadline}
    faults: *faults
    input:
      type: object
      properties:
        volumeID: { type: string }
        vCenter: { type: string }
    output:
      type: array
      items:
        type: object
        required: [volumeID, vCenter]
        properties:
          volumeID: { type: string }
          vCenter: { type: string }
          diskPath: { type: string }
          diskUUID: { type: string }

  unregister:
    description: Takes the volume out of the catalog and keeps its disk. Reports the path and UUID if the server does.
    settle: ${settings.settleTime}
    deadline: ${settings.callDeadline}
    faults: *faults
    input:
      type: object
      required: [volumeID, vCenter, diskType]
      properties:
        volumeID: { type: string }
        vCenter: { type: string }
        diskType: *diskType
    output:
      type: object
      properties:
        diskPath: { type: string }
        diskUUID: { type: string }

  acknowledge:
    description: Drops the volume's pending record, if it has one.
    settle: ${settings.settleTime}
    deadline: ${settings.callDeadline}
    faults: *faults
    input: *volume

  register:
    description: Lists an existing disk again. Returns the ID under which it is listed, also if it already was.
    settle: ${settings.settleTime}
    deadline: ${settings.callDeadline}
    faults: *faults
    input:
      type: object
      required: [volumeID, pv, claim]
      properties:
        volumeID: { type: string }
        vCenter: { type: string }
        diskPath: { type: string }
        diskUUID: { description: Another disk at the path is never registered in its place., type: string }
        diskType: *diskType
        storagePolicyID: { type: string }
        clusterID: { type: string }
        clusterFlavor: { type: string }
        pv:
          type: object
          required: [name]
          properties:
            name: { type: string }
            labels: { type: object, additionalProperties: { type: string } }
        claim:
          type: object
          required: [name, namespace]
          properties:
            name: { type: string }
            namespace: { type: string }
            labels: { type: object, additionalProperties: { type: string } }
    output: { type: string }
