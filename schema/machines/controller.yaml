# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: machines }
description: Keeps versions of machine configurations, gives them to Machines, rolls them out, and power-cycles hosts.

constants:
  machineLabel: unbounded-kube.io/machine
  followingKey: interlock.dev/following
  finalizer: interlock.dev/power-cycle

settings:
  secretNamespaces:
    description: The namespaces, with commas between them, from which BMC passwords may be read.
    type: string
    default: ""
  settleTime:
    description: How long a request to a BMC whose reply was lost can still take effect.
    type: duration
    default: 1m
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Effects
metadata: { name: bmc }
description: A host's management controller, over Redfish.
faults:
  Unreachable: { description: The BMC could not be asked. Nothing changed., retry: true }
  Refused: { description: "The BMC said no, or it is not the one that was pinned. Nothing changed.", retry: true }
methods:
  fingerprint:
    description: The SHA-256 of its certificate. No credentials are sent.
    readOnly: true
    deadline: 30s
    faults: &faults [Unreachable, Refused]
    input: { type: object, required: [url], properties: { url: { type: string } } }
    output: { type: string }
  powerState:
    description: Whether the host has power. Changing is any state but On and Off.
    readOnly: true
    deadline: 2m
    faults: *faults
    input:
      type: object
      required: [access]
      properties:
        access: &access
          type: object
          required: [url, deviceID, fingerprint, username, password]
          properties:
            url: { type: string }
            deviceID: { type: string }
            fingerprint: { type: string }
            username: { type: string }
            password: { description: In base64., type: string, sensitive: true }
    output: { type: string, enum: [On, Off, Changing] }
  reset:
    description: Asks for the power to be cut or restored. It is a success if the host is in that state already.
    deadline: 3m
    settle: ${settings.settleTime}
    faults: *faults
    input:
      type: object
      required: [access, resetType]
      properties:
        access: *access
        resetType: { type: string, enum: [ForceOff, On] }
