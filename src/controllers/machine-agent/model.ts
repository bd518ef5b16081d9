// A host, as the model checker sees it. The version "unbuildable" cannot be built, and the kubelet of "broken" never turns active.
import { EffectFault } from 'kube-interlock';
import type {
  MachineAgentModel,
  MachineAgentOutside as Host,
  SlotsDiffersInput,
  SlotsFault,
} from '../../../generated/controllers/machine-agent.js';
import { type Entry, changed } from './entry.js';
import type { Slot } from './layout.js';

type State = 'running' | 'enabled' | 'serving';

function set(host: Host, slot: Slot, states: State[], holds: boolean): void {
  for (const state of states)
    host[state] = [...host[state].filter((other) => other !== slot), ...(holds ? [slot] : [])].sort();
}

function fail(message: string): never {
  throw new EffectFault<SlotsFault>('HostFailed', message);
}

function entryOf({ journal }: Host): Entry {
  return journal as unknown as Entry;
}

function activeSlot(host: Host): Slot {
  const slots = Object.keys(host.applied) as Slot[];
  return (slots.length === 1 ? slots[0] : entryOf(host).to) ?? fail('the active slot is unknown');
}

function wantedOf({ version }: SlotsDiffersInput): string {
  return version.spec.template.kubernetes?.version ?? '';
}

function remove({ slot }: { slot: Slot }, host: Host): void {
  if (host.running.includes(slot)) host.ruined = true;
  delete host.built[slot];
  delete host.applied[slot];
}

function boot(slot: Slot, host: Host): void {
  if (!host.built[slot]) fail(`there is no image ${slot}`);
  set(host, slot, ['running'], true);
  set(host, slot, ['serving'], false);
  host.boots += 1;
}

function startKubelet({ slot }: { slot: Slot }, host: Host): void {
  if (!host.running.includes(slot) || host.built[slot] === 'broken') fail(`the kubelet of ${slot} is not active`);
  set(host, slot, ['serving'], true);
  host.registering = true;
}

const model: MachineAgentModel = {
  effects: {
    journal: {
      read: (_, host) => entryOf(host),
      write: (change, host) => void (host.journal = { ...changed(entryOf(host), change) }),
    },
    slots: {
      hosts: () => [{ tokenSecret: 'token' }],
      active: (_, host) => {
        const slot = activeSlot(host);
        const invocationID = host.running.includes(slot) ? String(host.boots) : '';
        return { slot, spare: slot === 'kube1' ? 'kube2' : 'kube1', built: slot in host.built, invocationID };
      },
      differs: (input, host) => wantedOf(input) !== host.applied[activeSlot(host)],
      build: (input, host) => {
        remove(input, host);
        host.built[input.slot] = wantedOf(input) === 'unbuildable' ? fail('the download failed') : wantedOf(input);
      },
      quiesce: ({ slot }, host) => set(host, slot, ['serving'], false),
      stop: ({ slot }, host) => set(host, slot, ['running', 'enabled', 'serving'], false),
      start: ({ slot }, host) => {
        if (!host.running.includes(slot)) boot(slot, host);
        set(host, slot, ['enabled'], true);
      },
      restart: ({ slot }, host) => {
        boot(slot, host);
        host.restarts += 1;
      },
      bringUp: (input, host) => void (host.serving.includes(input.slot) || startKubelet(input, host)),
      restartKubelet: startKubelet,
      adopt: ({ slot }, host) => void (host.applied[slot] = host.built[slot] ?? fail(`${slot} was not built`)),
      remove,
    },
  },
};

export default model;
