import type { Diagnosis } from 'kube-interlock';
import type { VolumeOwnershipSettings } from '../../../generated/controllers/volume-ownership.js';
import { diagnoseVSphere } from '../../vsphere/diagnose.js';
import type { VCenter, VSphere } from '../../vsphere/VSphere.js';
import { chooseMethod } from '../../vsphere/ways.js';

const FULL_SYNC =
  "targetVolumeType is FCD, so the stock CSI driver's full sync will list attached disks again, and green will drop each time";

async function diagnoseOne(
  { host, session, catalog }: VCenter,
  settings: VolumeOwnershipSettings,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const pending = await catalog.pending(signal);
  const { apiVersion } = await session.login();
  const method = chooseMethod(
    { apiVersion, twoPhase: await catalog.offersTwoPhase(signal) },
    settings.unregisterWith,
    settings.targetVolumeType,
  );
  return [
    { level: 'ok', message: `vCenter ${host} answers with API ${apiVersion}; hand-overs use ${method}` },
    ...pending.map(({ volumeID, diskPath }): Diagnosis => ({
      level: 'unfinished',
      message: `CNS has a pending unregister of ${volumeID}, at ${diskPath}`,
    })),
  ];
}

/** What `interlock doctor` says about the vCenters. */
export async function diagnose(
  vSphere: VSphere,
  settings: VolumeOwnershipSettings,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  return [
    ...(await diagnoseVSphere(vSphere, signal, (vCenter) => diagnoseOne(vCenter, settings, signal))),
    ...(settings.targetVolumeType === 'FCD' ? [{ level: 'warning', message: FULL_SYNC } as const] : []),
  ];
}
