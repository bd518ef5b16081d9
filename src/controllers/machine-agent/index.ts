import { resolve } from 'node:path';
import { type EffectContext, EffectFault } from 'kube-interlock';
import type { SlotsFault, StartMachineAgent } from '../../../generated/controllers/machine-agent.js';
import { downloadUrlOf } from './buildSlot.js';
import { realCommands, simulatedCommands } from './commands.js';
import { Journal } from './Journal.js';
import { Slots } from './Slots.js';

type Method = (input: object, context: EffectContext) => Promise<unknown>;

/** Whatever fails on a host is over once it has failed, as the next call awaits systemd's jobs. An abort is another matter. */
function withFaults<TEffects extends object>(effects: TEffects): TEffects {
  return new Proxy(effects, {
    get:
      (_, name): Method =>
      (input, context) =>
        (effects[name as keyof TEffects] as Method)(input, context).catch((error: Error) => {
          throw context.signal.aborted ? error : new EffectFault<SlotsFault>('HostFailed', error.message);
        }),
  });
}

const start: StartMachineAgent = ({ settings, log }) => {
  const { simulatedRoot, simulatedCommands: url, kubernetesSource } = settings;
  // One alone would mix a simulated host with this one.
  if (Boolean(simulatedRoot) !== Boolean(url))
    throw new Error('set both simulatedRoot and simulatedCommands, or neither');
  if (!downloadUrlOf(kubernetesSource)) throw new Error('kubernetesSource must be an https, http or file URL');
  const root = resolve(simulatedRoot || '/');
  const journal = new Journal(root);
  const slots = new Slots({ root, journal, settings, log, commands: url ? simulatedCommands(url) : realCommands });
  return { effects: { slots: withFaults(slots), journal: withFaults(journal) }, identify: () => slots.identify() };
};

export default start;
