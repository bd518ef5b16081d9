// Written by `interlock codegen` from schema/. Do not edit.
import type { Registry } from 'kube-interlock';
import type { StartMachineAgent } from './controllers/machine-agent.js';
import type { StartMachines } from './controllers/machines.js';
import type { StartSnapshotTopology } from './controllers/snapshot-topology.js';
import type { StartStoragePlacement } from './controllers/storage-placement.js';
import type { StartVolumeOwnership } from './controllers/volume-ownership.js';

export const registry: Registry = {
  'machine-agent': async (): Promise<StartMachineAgent> =>
    (await import('../src/controllers/machine-agent/index.js')).default,
  'machines': async (): Promise<StartMachines> =>
    (await import('../src/controllers/machines/index.js')).default,
  'snapshot-topology': async (): Promise<StartSnapshotTopology> =>
    (await import('../src/controllers/snapshot-topology/index.js')).default,
  'storage-placement': async (): Promise<StartStoragePlacement> =>
    (await import('../src/controllers/storage-placement/index.js')).default,
  'volume-ownership': async (): Promise<StartVolumeOwnership> =>
    (await import('../src/controllers/volume-ownership/index.js')).default,
};
