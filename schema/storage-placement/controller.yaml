# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Controller
metadata: { name: storage-placement }
description: Chooses the vSphere StoragePool of each claim, and empties a pool whose disk is to be removed.

constants:
  driver: csi.vsphere.vmware.com
  poolKey: failure-domain.beta.vmware.com/storagepool
  targetKey: cns.vmware.com/migrate-to-storagepool
  nodeKey: failure-domain.beta.vmware.com/node
  requiredKey: placement.beta.vmware.com/storagepool_antiAffinityRequired
  preferredKey: placement.beta.vmware.com/storagepool_antiAffinityPreferred
  classKey: volume.beta.kubernetes.io/storage-class
  instanceKey: appplatform.vmware.com/instance-id
  typeKey: cns.vmware.com/StoragePoolType
  vmKey: vmware-system-vm-uuid
  marker: FAILED_PLACEMENT-
  ledgerKey: interlock.dev/reservations
  turnKey: interlock.dev/drain
  attemptsKey: interlock.dev/migration-attempts
  dueKey: interlock.dev/migration-due
  errorKey: interlock.dev/migration-error
  finalizer: interlock.dev/drain

settings:
  host:
    description: Where the gRPC service listens. It has no authentication.
    type: string
    default: 127.0.0.1
  port:
    description: Its port. As in the CSI driver, anything but a positive integer means 10000.
    type: string
    default: "10000"
    env: POD_LISTENER_SERVICE_PORT
  podWait:
    description: How long GetPodVMUUIDAnnotation waits in all.
    type: duration
    default: 4m
  vsphereConfig:
    description: >-
      The vSphere CSI driver's config file. Only a drain needs it. If `csi-vsphere.conf` is missing,
      `vsphere-cloud-provider.conf` beside it is read.
    type: string
    default: /etc/cloud/csi-vsphere.conf
    env: VSPHERE_CSI_CONFIG
  relocateDeadline:
    description: How long to wait for one volume to move.
    type: duration
    default: 1h
  settleTime:
    description: How long a move whose reply was lost can go on.
    type: duration
    default: 1h

mounts:
  - { secret: vsphere-config-secret, path: /etc/cloud, optional: true }

functions:
  siblingsOf:
    description: The claims that the other replicas of this claim's StatefulSet have from the same template.
    parameters:
      claim: &claim { resource: PersistentVolumeClaim }
      sets: { type: array, items: { resource: StatefulSet } }
      claims: &claims { type: array, items: *claim }
    returns: *claims
  selectPool:
    description: The pool with the most room among those that can take the claim.
    parameters:
      claim: *claim
      hosts: &strings { type: array, items: { type: string } }
      antiAffinity: { type: boolean }
      pools: { type: array, items: &pool { resource: StoragePool } }
      claims: *claims
    returns: { resource: StoragePool, nullable: true }
  volumesOnPool:
    description: The volumes of the claims that name a pool, and the names of those that have no PV.
    parameters:
      pool: { type: string }
      claims: *claims
      volumes: { type: array, items: { resource: PersistentVolume } }
    returns:
      type: object
      required: [found, missing]
      properties:
        found:
          type: array
          items: { type: object, required: [claim, volume], properties: { claim: *claim, volume: { resource: PersistentVolume } } }
        missing: *strings
  attachmentsOf:
    description: Each of these volumes with the VM of each pod that uses it.
    parameters:
      volumes: { type: array, items: { resource: PersistentVolume } }
      pods: { type: array, items: { resource: Pod } }
    returns:
      type: array
      items: { type: object, required: [volumeID, vm], properties: { volumeID: { type: string }, vm: { type: string } } }
  reservationsOn:
    description: What a pool's ledger holds.
    parameters: { pool: *pool }
    returns:
      type: array
      items:
        type: object
        required: [uid, claim]
        properties: { uid: { type: string }, claim: { type: string }, version: { type: string }, from: { type: string } }
  versionOf:
    parameters: { claim: *claim }
    returns: { type: string }
  reserve:
    description: The pool's ledger with these claims in it. A move names the pool that it comes from.
    parameters:
      pool: *pool
      wishes:
        type: array
        items: { type: object, required: [claim, size], properties: { claim: *claim, size: { type: string }, from: { type: string } } }
    returns: { type: string }
  withdraw:
    description: The pool's ledger without this claim. Null for none.
    parameters: { pool: *pool, claim: *claim }
    returns: { type: string, nullable: true }
  tidyLedger:
    description: The pool's ledger for exactly these claims, less what its capacity shows by now. Empty for none.
    parameters: { pool: *pool, claims: *claims }
    returns: { type: string }
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: FeatureGate
metadata: { name: DiskDecommission }
description: Off unless it is fixed to true, because the syncer of a Supervisor drains pools already.
enabled: "false"
---
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: StoragePool }
description: One datastore, as the CSI driver's syncer publishes it.
external: true
optional: true
group: cns.vmware.com
version: v1alpha1
plural: storagepools
scope: Cluster
schema:
  type: object
  properties:
    spec:
      type: object
      required: [driver]
      properties:
        driver: { type: string }
        parameters: { type: object, additionalProperties: { type: string } }
    status:
      type: object
      properties:
        accessibleNodes: { type: array, items: { type: string } }
        compatibleStorageClasses: { type: array, items: { type: string } }
        capacity:
          type: object
          properties:
            total: { x-kubernetes-int-or-string: true }
            freeSpace: { x-kubernetes-int-or-string: true }
            allocatableSpace: { x-kubernetes-int-or-string: true }
        error: { type: object, properties: { state: { type: string }, message: { type: string } } }
        diskDecomm: { type: object, additionalProperties: { type: string } }
