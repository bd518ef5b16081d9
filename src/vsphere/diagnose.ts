import type { Diagnosis } from 'kube-interlock';
import { describe } from './datacenters.js';
import type { VCenter, VSphere } from './VSphere.js';

async function diagnoseDatacenters({ host, inventory }: VCenter, signal: AbortSignal): Promise<Diagnosis[]> {
  const { found, problems } = await inventory.datacenters(signal);
  return [
    { level: 'ok', message: `vCenter ${host} is searched in the datacenters ${describe(found)}` },
    ...problems.map((problem): Diagnosis => ({ level: 'warning', message: `on vCenter ${host}, ${problem}` })),
  ];
}

/** What `interlock doctor` says about a config and its vCenters. `more` adds a controller's own findings for each. */
export async function diagnoseVSphere(
  vSphere: VSphere,
  signal: AbortSignal,
  more: (vCenter: VCenter) => Promise<Diagnosis[]> = () => Promise.resolve([]),
): Promise<Diagnosis[]> {
  const warnings = vSphere.warnings.map((message): Diagnosis => ({ level: 'warning', message }));
  const diagnoseOne = async (vCenter: VCenter): Promise<Diagnosis[]> => {
    const found: Diagnosis[] = [];
    try {
      found.push(...(await more(vCenter)));
      found.push(...(await diagnoseDatacenters(vCenter, signal)));
    } catch (error) {
      found.push({ level: 'error', message: `vCenter ${vCenter.host} cannot be used: ${(error as Error).message}` });
    }
    return found;
  };
  try {
    return [...warnings, ...(await Promise.all(vSphere.vCenters().map(diagnoseOne))).flat()];
  } catch (error) {
    return [...warnings, { level: 'error', message: (error as Error).message }];
  }
}
