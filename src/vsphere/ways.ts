import { UnusableError } from './errors.js';

export type DiskType = 'LEGACY_DISK' | 'FCD';
export type UnregisterMethod = 'CnsUnregisterVolumeEx' | 'CnsUnregisterVolume' | 'CnsDeleteVolume';

export interface Offer {
  apiVersion: string;
  twoPhase: boolean;
}

function atLeast(apiVersion: string, major: number, minor: number): boolean {
  const [ownMajor = 0, ownMinor = 0] = apiVersion.split('.').map((part) => Number.parseInt(part, 10) || 0);
  return ownMajor > major || (ownMajor === major && ownMinor >= minor);
}

/** Whether a plain disk can be registered under the volume ID that it had. */
export function keepsVolumeID(apiVersion: string): boolean {
  return atLeast(apiVersion, 9, 2);
}

/**
 * The call that takes a volume out of the catalog and leaves this type of disk.
 * No setting makes it choose a plain disk on a server that would give the volume a new ID on its return.
 */
export function chooseMethod(
  { apiVersion, twoPhase }: Offer,
  wanted: UnregisterMethod | 'auto',
  diskType: DiskType,
): UnregisterMethod {
  if (diskType === 'LEGACY_DISK' && !keepsVolumeID(apiVersion)) {
    throw new UnusableError(
      `vCenter API ${apiVersion} cannot register a plain disk under its old volume ID, which takes 9.2. ` +
        'To hand the disk over as a first-class disk, which the CSI driver may list again, set targetVolumeType=FCD',
    );
  }
  const offered: UnregisterMethod[] = [
    ...(twoPhase ? (['CnsUnregisterVolumeEx'] as const) : []),
    ...(atLeast(apiVersion, 9, 1) ? (['CnsUnregisterVolume'] as const) : []),
    ...(diskType === 'FCD' ? (['CnsDeleteVolume'] as const) : []),
  ];
  const method = offered.find((candidate) => wanted === 'auto' || wanted === candidate);
  if (method) return method;
  throw new UnusableError(
    `unregisterWith is ${wanted}, but for ${diskType} this vCenter offers only ${offered.join(', ')}`,
  );
}
