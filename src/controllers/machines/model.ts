// A BMC, as the model checker sees it. A slow one only notes a request, and a move of the scenario carries it out.
import type { MachinesModel } from '../../../generated/controllers/machines.js';

const model: MachinesModel = {
  effects: {
    bmc: {
      fingerprint: () => 'ab:cd',
      powerState: (_, { off, heading }) => (heading ? 'Changing' : off ? 'Off' : 'On'),
      reset: ({ resetType }, host) => {
        const off = resetType === 'ForceOff';
        if (off === (host.off ?? false)) return;
        if (host.slow) host.heading = off ? 'Off' : 'On';
        else Object.assign(host, { off, cuts: (host.cuts ?? 0) + Number(off) });
      },
    },
  },
};

export default model;
