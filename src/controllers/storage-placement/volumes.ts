import { type AttachmentsOfResult, constants } from '../../../generated/controllers/storage-placement.js';
import type { PersistentVolume } from '../../../generated/resources/PersistentVolume.js';
import type { PersistentVolumeClaim } from '../../../generated/resources/PersistentVolumeClaim.js';
import type { Pod } from '../../../generated/resources/Pod.js';
import { describeClaim } from './claims.js';

export interface PoolVolumes {
  found: { claim: PersistentVolumeClaim; volume: PersistentVolume }[];
  /** The names that claims give, and that no PV has. */
  missing: string[];
}

/** The volumes of the claims that name this pool. A claim with no volume, or with that of another claim, has none. */
export function volumesOnPool(
  pool: string,
  claims: readonly PersistentVolumeClaim[],
  volumes: readonly PersistentVolume[],
): PoolVolumes {
  const byName = new Map(volumes.map((volume) => [volume.metadata.name, volume]));
  const on: PoolVolumes = { found: [], missing: [] };
  for (const claim of claims) {
    const { metadata, spec } = claim;
    if (!spec.volumeName || describeClaim(claim).pool !== pool) continue;
    const volume = byName.get(spec.volumeName);
    const { namespace, name, uid } = volume?.spec.claimRef ?? {};
    if (!volume) on.missing.push(spec.volumeName);
    else if (namespace === metadata.namespace && name === metadata.name && (!uid || uid === metadata.uid))
      on.found.push({ claim, volume });
  }
  return on;
}

export function attachmentsOf(volumes: PersistentVolume[], pods: Pod[]): AttachmentsOfResult {
  const byClaim = new Map(volumes.map(({ spec }) => [`${spec.claimRef?.namespace}/${spec.claimRef?.name}`, spec]));
  return pods.flatMap(({ metadata, spec }) => {
    const vm = metadata.annotations?.[constants.vmKey];
    const names = (spec.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }) =>
      ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
    );
    const used = [...new Set(names)].flatMap((name) => byClaim.get(`${metadata.namespace}/${name}`) ?? []);
    return vm ? used.map(({ csi }) => ({ volumeID: csi?.volumeHandle ?? '', vm })) : [];
  });
}
