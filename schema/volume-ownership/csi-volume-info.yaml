# vm-operator and the vSphere CSI driver share this API, so it must accept exactly what the driver's own CRD does.
# yaml-language-server: $schema=../../generated/documents.schema.json
apiVersion: interlock.dev/v1alpha1
kind: Resource
metadata: { name: CsiVolumeInfo }
group: cns.vmware.com
version: v1alpha1
plural: csivolumeinfos
shortNames: [cvi]
scope: Namespaced
namespace: vmware-system-csi
statusSubresource: true
printerColumns:
  - { name: Ownership, type: string, jsonPath: .status.ownership }
  - { name: Phase, type: string, jsonPath: .status.phase }
  - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
schema:
  description: >-
    Says who has one block volume: the CSI driver or the VMs. A VM may attach the disk only when ownership is VMManaged,
    phase is Succeeded, and observedGeneration has reached the generation.
  type: object
  required: [spec]
  properties:
    spec:
      type: object
      required: [pvName, pvcName, pvcNamespace, volumeID]
      properties:
        volumeID:
          description: The volume's ID in CNS, which is the PV's volume handle. The object's name must end in it.
          type: string
          minLength: 1
        pvName: { description: The volume's PersistentVolume., type: string }
        pvcName: { description: The claim that the PV is bound to., type: string }
        pvcNamespace: { description: That claim's namespace., type: string }
        diskPath:
          description: Where the disk is, as "[datastore] folder/file.vmdk". Whoever moves the disk must update this.
          type: string
        diskUUID: { description: The virtual disk's own UUID., type: string }
        vms:
          description: The VMs that want the disk. The first entry asks for it, and removing the last gives it back.
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [vmName]
          items:
            type: object
            required: [vmName]
            properties:
              vmName: { description: The name of a VirtualMachine., type: string }
              vmInstanceUUID: { description: That VM's instance UUID in vCenter., type: string }
    status:
      type: object
      properties:
        ownership: { description: Who has the disk., type: string, enum: [CSIManaged, VMManaged] }
        phase: { description: How the last attempt ended., type: string, enum: [Pending, Succeeded, Failed] }
        observedGeneration: { description: The generation that this status is about., type: integer, format: int64 }
        error: { description: Why the phase is Failed; otherwise empty., type: string }
        conditions:
          description: The controller keeps the Ready condition and leaves any others alone.
          type: array
          x-kubernetes-list-type: map
          x-kubernetes-list-map-keys: [type]
          items:
            type: object
            required: [lastTransitionTime, message, reason, status, type]
            properties:
              type:
                type: string
                maxLength: 316
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
              status: { type: string, enum: ["True", "False", Unknown] }
              reason:
                type: string
                minLength: 1
                maxLength: 1024
                pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
              message: { type: string, maxLength: 32768 }
              lastTransitionTime: { type: string, format: date-time }
              observedGeneration: { type: integer, format: int64, minimum: 0 }
