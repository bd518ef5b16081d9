// The system outside the cluster. The runtime's effects and the checker's models are these same functions.
import { EffectFault } from '../../src/index.js';

export type Outside = {
  disks: Record<string, boolean>;
  /** Counted, so that a call which changes no disk still shows. */
  calls: number;
  /** `make` fails for good. */
  closed: boolean;
  /** The quota of ConfigMaps is used up. */
  full: boolean;
};

export const MODELS = {
  make({ name }: { name: string }, outside: Outside) {
    outside.calls += 1;
    if (outside.closed) throw new EffectFault('Closed', 'the store is closed');
    const existed = outside.disks[name] === true;
    outside.disks[name] = true;
    return { existed };
  },
  drop({ name }: { name: string }, outside: Outside) {
    outside.calls += 1;
    delete outside.disks[name];
  },
  exists: ({ name }: { name: string }, outside: Outside) => outside.disks[name] === true,
};

export type Method = keyof typeof MODELS;

export const SETTLE_MS = 10_000;

const boolean = { type: 'boolean' };
const input = { type: 'object', required: ['name'], properties: { name: { type: 'string' } } };
// The schedule decides how a call ends, so the clock must never reach its deadline.
const method = { description: 'For the test.', input, deadline: '500h' };
const settle = `${SETTLE_MS}ms`;

export const OUTSIDE_SCHEMA = {
  type: 'object',
  required: ['disks', 'calls', 'closed', 'full'],
  properties: {
    disks: { type: 'object', additionalProperties: boolean },
    calls: { type: 'integer' },
    closed: boolean,
    full: boolean,
  },
};

export const EFFECTS = {
  kind: 'Effects',
  metadata: { name: 'store' },
  faults: { Closed: { description: 'For good.', retry: false }, Busy: { description: 'For now.', retry: true } },
  methods: {
    make: {
      ...method,
      output: { type: 'object', required: ['existed'], properties: { existed: boolean } },
      faults: ['Closed', 'Busy'],
      settle,
    },
    drop: { ...method, faults: ['Busy'], settle },
    exists: { ...method, output: boolean, faults: ['Busy'], readOnly: true },
  },
};
