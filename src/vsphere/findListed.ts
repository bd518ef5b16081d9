import type { ListedVolume } from './Catalog.js';
import type { VCenter } from './VSphere.js';

/** One vCenter that is down does not hide what another has. But "nowhere" takes an answer from all of them. */
export async function firstFound<T>(
  vCenters: readonly VCenter[],
  find: (vCenter: VCenter) => Promise<T | undefined>,
): Promise<T | undefined> {
  const failures: unknown[] = [];
  for (const vCenter of vCenters) {
    const found = await find(vCenter).catch((error: unknown) => void failures.push(error));
    if (found) return found;
  }
  if (failures.length > 0) throw failures[0];
  return undefined;
}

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
