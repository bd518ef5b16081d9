import type { StoragePlacementFunctions } from '../../../generated/controllers/storage-placement.js';
import { reservationsOn, reserve, tidyLedger, withdraw } from './ledger.js';
import { selectPool } from './selection.js';
import { siblingsOf } from './siblings.js';
import { attachmentsOf, volumesOnPool } from './volumes.js';

export const functions: StoragePlacementFunctions = {
  siblingsOf,
  selectPool: (claim, hosts, antiAffinity, pools, claims) =>
    selectPool({ claim, hosts, antiAffinity, pools, claims }) ?? null,
  volumesOnPool,
  attachmentsOf,
  reservationsOn,
  versionOf: ({ metadata }) => metadata.resourceVersion,
  reserve,
  withdraw,
  tidyLedger,
};
