// Written by `interlock codegen` from schema/. Do not edit.
import type { Registry } from 'kube-interlock';
import type { StartVolumeOwnership } from './controllers/volume-ownership.js';

export const registry: Registry = {
  'volume-ownership': async (): Promise<StartVolumeOwnership> =>
    (await import('../src/controllers/volume-ownership/index.js')).default,
};
