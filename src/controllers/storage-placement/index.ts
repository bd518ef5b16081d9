import { existsSync } from 'node:fs';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { PlannerEffects, StartStoragePlacement } from '../../../generated/controllers/storage-placement.js';
import { findConfigFile } from '../../vsphere/configFile.js';
import { diagnoseVSphere } from '../../vsphere/diagnose.js';
import { VSphere, reportTo } from '../../vsphere/VSphere.js';
import { Disks } from './Disks.js';
import { functions } from './functions.js';
import { planning } from './planner.js';

const planner: PlannerEffects = {
  plan: async (drain, { signal }) => {
    const slices = planning(drain);
    for (;;) {
      await letOthersRun(undefined, { signal });
      const { done, value } = slices.next();
      if (done) return value;
    }
  },
};

const start: StartStoragePlacement = ({ settings, log }) => {
  // Only a drain needs vCenter, so placement runs without its config.
  let vSphere: VSphere | undefined;
  const open = (): VSphere => (vSphere ??= new VSphere(settings.vsphereConfig, process.env, reportTo(log)));
  return {
    functions,
    effects: { planner, disks: new Disks(open) },
    diagnose: async ({ signal }) => {
      if (!existsSync(findConfigFile(settings.vsphereConfig))) return [];
      const found = await diagnoseVSphere(open(), signal);
      return found.map(({ level, message }) => ({ level, message: `for drains: ${message}` }));
    },
    serve: async (procedures) => (await import('./server.js')).serve(procedures, settings, log),
    stop: async () => vSphere?.close(),
  };
};

export default start;
