import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { PlannerEffects, StartStoragePlacement } from '../../../generated/controllers/storage-placement.js';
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
  const disks = new Disks(() => (vSphere ??= new VSphere(settings.vsphereConfig, process.env, reportTo(log))));
  return {
    functions,
    effects: { planner, disks },
    serve: async (procedures) => (await import('./server.js')).serve(procedures, settings, log),
    stop: async () => vSphere?.close(),
  };
};

export default start;
