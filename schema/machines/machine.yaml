# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: Machine }
group: unbounded-kube.io
version: v1alpha3
plural: machines
shortNames: [mach]
scope: Cluster
statusSubresource: true
printerColumns:
  - { name: Host, type: string, jsonPath: .spec.ssh.host }
  - { name: Phase, type: string, jsonPath: .status.phase }
  - { name: K8s Version, type: string, jsonPath: .spec.kubernetes.version }
  - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
schema:
  description: A host that runs a Kubernetes node.
  type: object
  properties:
    spec:
      type: object
      properties:
        configurationRef:
          type: object
          required: [name]
          properties:
            name: { type: string, minLength: 1 }
            version: { description: Without it the Machine is pinned to the newest., type: integer, format: int32 }
        operations: &counters
          description: Work is due while a counter of the spec exceeds that of the status.
          type: object
          properties:
            rebootCounter: { type: integer, format: int64 }
            repaveCounter: { type: integer, format: int64 }
        kubernetes:
          type: object
          required: [bootstrapTokenRef]
          properties:
            bootstrapTokenRef: &byName { type: object, required: [name], properties: { name: { type: string } } }
            nodeRef: { <<: *byName, description: By default the Node has the name of the Machine. }
            version: { type: string }
            nodeLabels: { type: object, additionalProperties: { type: string } }
            registerWithTaints: { type: array, items: { type: string } }
        pxe:
          type: object
          required: [image]
          properties:
            image: { type: string }
            redfish:
              type: object
              required: [url, username, passwordRef]
              properties:
                url: { type: string }
                username: { type: string }
                deviceID: { type: string, default: "1" }
                passwordRef:
                  type: object
                  required: [name, namespace]
                  properties:
                    name: { type: string }
                    namespace: { type: string }
                    key: { type: string, default: ssh-privatekey }
            cloudInit: &theirs { description: Kept for other tools., type: object, x-kubernetes-preserve-unknown-fields: true }
            dhcpLeases: { type: array, items: *theirs }
        ssh: { <<: *theirs, properties: { host: { type: string } } }
        agent: *theirs
    status:
      type: object
      properties:
        phase: { type: string, enum: [Pending, Rebooting, Provisioning, Joining, Ready, Failed] }
        message: { type: string }
        operations: *counters
        configuration:
          description: What was last applied.
          type: object
          properties:
            name: { type: string }
            version: { type: integer, format: int32 }
            versionName: { type: string }
        repaveRetry:
          description: When a repave that has failed is tried again, unless the version or the counter changes first.
          type: object
          required: [versionName, repaveCounter, delayMilliseconds, notBefore]
          properties:
            versionName: { type: string }
            repaveCounter: { type: integer, format: int64 }
            delayMilliseconds: { type: integer, format: int64 }
            notBefore: { type: string, format: date-time }
        redfish:
          type: object
          properties:
            certFingerprint: { description: "The SHA-256 of the BMC's certificate, from the first contact.", type: string }
            cycle:
              description: The power cycle that is under way. The condition PoweredOff says how far it is.
              type: object
              properties:
                operationUID: { description: The HardReboot that it serves., type: string }
                rebootCounter: { description: Or the value of the counter., type: integer, format: int64 }
                sentAt: { description: When the BMC took the request that is being waited on., type: string, format: date-time }
        agent: *theirs
        ssh: *theirs
        tpm: *theirs
        conditions: { type: conditions }
