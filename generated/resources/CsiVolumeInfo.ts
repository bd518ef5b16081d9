// Written by `interlock codegen` from schema/. Do not edit.
import type { ObjectMeta as StoredMeta } from 'kube-interlock';

/**
 * Says who has one block volume: the CSI driver or the VMs. A VM may attach the disk only when ownership is VMManaged, phase is Succeeded, and observedGeneration has reached the generation.
 */
export interface CsiVolumeInfo {
  apiVersion: 'cns.vmware.com/v1alpha1';
  kind: 'CsiVolumeInfo';
  metadata: StoredMeta;
  spec: {
    /**
     * The volume's ID in CNS, which is the PV's volume handle. The object's name must end in it.
     */
    volumeID: string;
    /**
     * The volume's PersistentVolume.
     */
    pvName: string;
    /**
     * The claim that the PV is bound to.
     */
    pvcName: string;
    /**
     * That claim's namespace.
     */
    pvcNamespace: string;
    /**
     * Where the disk is, as "[datastore] folder/file.vmdk". Whoever moves the disk must update this.
     */
    diskPath?: string;
    /**
     * The virtual disk's own UUID.
     */
    diskUUID?: string;
    /**
     * The VMs that want the disk. The first entry asks for it, and removing the last gives it back.
     */
    vms?: {
      /**
       * The name of a VirtualMachine.
       */
      vmName: string;
      /**
       * That VM's instance UUID in vCenter.
       */
      vmInstanceUUID?: string;
    }[];
  };
  status?: {
    /**
     * Who has the disk.
     */
    ownership?: 'CSIManaged' | 'VMManaged';
    /**
     * How the last attempt ended.
     */
    phase?: 'Pending' | 'Succeeded' | 'Failed';
    /**
     * The generation that this status is about.
     */
    observedGeneration?: number;
    /**
     * Why the phase is Failed; otherwise empty.
     */
    error?: string;
    /**
     * The controller keeps the Ready condition and leaves any others alone.
     */
    conditions?: {
      type: string;
      status: 'True' | 'False' | 'Unknown';
      reason: string;
      message: string;
      lastTransitionTime: string;
      observedGeneration?: number;
    }[];
  };
}
