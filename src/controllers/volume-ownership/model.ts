// CNS, as the model checker sees it: one two-phase vCenter. A test holds this to the real effects and the simulator.
import { EffectFault } from 'kube-interlock';
import type {
  CnsFault,
  VolumeOwnershipModel,
  VolumeOwnershipOutside,
} from '../../../generated/controllers/volume-ownership.js';

type Disk = VolumeOwnershipOutside['disks'][string];

const VCENTER = 'vcenter';

function find({ disks }: VolumeOwnershipOutside, test: (disk: Disk) => boolean): Disk | undefined {
  return Object.values(disks).find(test);
}

function listed(outside: VolumeOwnershipOutside, volumeID: string): Disk | undefined {
  return find(outside, (disk) => disk.id === volumeID && disk.listed);
}

function fail(fault: CnsFault, message: string): never {
  throw new EffectFault(fault, message);
}

const model: VolumeOwnershipModel = {
  effects: {
    cns: {
      locate: ({ volumeID }, outside) => {
        const disk = listed(outside, volumeID) ?? fail('Unusable', 'not listed');
        return { vCenter: VCENTER, diskPath: disk.path, diskType: 'LEGACY_DISK', storagePolicyID: disk.policy };
      },
      isListed: ({ volumeID }, outside) => listed(outside, volumeID) !== undefined,
      diskExists: ({ diskPath }, outside) => find(outside, (disk) => disk.path === diskPath) !== undefined,
      listedAs: ({ diskPath }, outside) => find(outside, (disk) => disk.path === diskPath && disk.listed)?.id ?? '',
      survey: ({ volumeIDs }, outside) =>
        volumeIDs.map((volumeID) => ({ volumeID, listed: listed(outside, volumeID) !== undefined })),
      listPending: ({ volumeID }, { disks }) =>
        Object.values(disks)
          .filter(({ id, pendingPath }) => pendingPath !== undefined && id === (volumeID ?? id))
          .map(({ id, pendingPath }) => ({ volumeID: id, vCenter: VCENTER, diskPath: pendingPath })),
      unregister: ({ volumeID }, outside) => {
        const disk = listed(outside, volumeID) ?? fail('Refused', 'NotFound');
        if (disk.blocked) fail('Refused', 'the disk has snapshots');
        Object.assign(disk, { listed: false, policy: undefined, pendingPath: disk.path });
        return { diskPath: disk.path };
      },
      acknowledge: ({ volumeID }, outside) => {
        delete find(outside, (disk) => disk.id === volumeID)?.pendingPath;
      },
      register: ({ volumeID, diskPath, storagePolicyID }, outside) => {
        const disk = find(outside, ({ path }) => path === diskPath) ?? fail('Unusable', 'no disk at that path');
        if (!disk.listed) Object.assign(disk, { id: volumeID, listed: true, policy: storagePolicyID });
        return disk.id;
      },
    },
  },
};

export default model;
