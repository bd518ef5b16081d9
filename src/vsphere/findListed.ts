import type { ListedVolume } from './Catalog.js';
import type { VCenter } from './VSphere.js';

/** One place that fails does not hide what another has. But "nowhere" takes an answer from all of them. */
export async function firstFound<TPlace, T>(
  places: readonly TPlace[],
  find: (place: TPlace) => Promise<T | undefined>,
): Promise<T | undefined> {
  const failures: unknown[] = [];
  for (const place of places) {
    const found = await find(place).catch((error: unknown) => void failures.push(error));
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
