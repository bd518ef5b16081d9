import type { StartVolumeOwnership } from '../../../generated/controllers/volume-ownership.js';
import { VSphere, reportTo } from '../../vsphere/VSphere.js';
import { Cns } from './Cns.js';
import { diagnose } from './diagnose.js';

const start: StartVolumeOwnership = ({ settings, log }) => {
  const vSphere = new VSphere(settings.vsphereConfig, process.env, reportTo(log));
  return {
    effects: { cns: new Cns(vSphere, settings, log) },
    diagnose: ({ signal }) => diagnose(vSphere, settings, signal),
    stop: () => vSphere.close(),
  };
};

export default start;
