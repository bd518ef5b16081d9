import type { StartVolumeOwnership } from '../../../generated/controllers/volume-ownership.js';
import { VSphere } from '../../vsphere/VSphere.js';
import { Cns } from './Cns.js';

const start: StartVolumeOwnership = ({ settings, log }) => {
  const vSphere = new VSphere(settings.vsphereConfig, process.env);
  return { effects: { cns: new Cns(vSphere, settings, log) }, stop: () => vSphere.close() };
};

export default start;
