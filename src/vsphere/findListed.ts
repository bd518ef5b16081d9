import type { ListedVolume } from './Catalog.js';
import { firstFound } from './firstFound.js';
import type { VCenter } from './VSphere.js';

export function findListed(
  vCenters: readonly VCenter[],
  volumeID: string,
  signal: AbortSignal,
): Promise<{ vCenter: VCenter; volume: ListedVolume } | undefined> {
  return firstFound(vCenters, async (vCenter) => {
    const volume = await vCenter.catalog.find(volumeID, signal);
    return volume && { vCenter, volume };
  });
}
