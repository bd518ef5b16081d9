import type { StartMachines } from '../../../generated/controllers/machines.js';
import { Bmc } from './Bmc.js';

const start: StartMachines = () => {
  const bmc = new Bmc();
  return { effects: { bmc }, stop: () => bmc.close() };
};

export default start;
