import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { setUpHost } from '../../src/controllers/machine-agent/dev/setUpHost.js';
import { SimulatedHost } from '../../src/controllers/machine-agent/dev/SimulatedHost.js';
import { SimulatedSource } from '../../src/controllers/machine-agent/dev/SimulatedSource.js';
import start from '../../src/controllers/machine-agent/index.js';
import { SLOTS } from '../../src/controllers/machine-agent/layout.js';
import model from '../../src/controllers/machine-agent/model.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { createLogger } from '../../src/runtime/observability/log.js';
import { scratchFolder } from '../support/cluster.js';

/** The model's versions, as the simulated source spells them. */
const VERSIONS = { 1: 'v1.1.0', 2: 'v1.2.0', broken: 'v1.2.0-broken', unbuildable: 'none' };
const METHODS = [
  'build',
  'build',
  'quiesce',
  'stop',
  'start',
  'start',
  'restart',
  'bringUp',
  'restartKubelet',
  'retire',
  'retire',
];
const move = fc.record({
  method: fc.constantFrom(...METHODS),
  slot: fc.constantFrom(...SLOTS),
  version: fc.constantFrom(...Object.keys(VERSIONS)),
});
const resourceOf = (version: string) => ({ spec: { template: { kubernetes: { version } } } });
const outcomeOf = (work) =>
  Promise.resolve()
    .then(work)
    .catch(({ fault, message }) => fault ?? message);

test.concurrent.each(
  fc.sample(fc.array(move, { minLength: 40, maxLength: 40 }), { seed: 1, numRuns: 4 }).map((moves) => [moves]),
)('the effects do to a simulated host what their model says (%#)', async (moves) => {
  const scratch = scratchFolder();
  const [host, source] = [await new SimulatedHost(scratch.path).start(), await new SimulatedSource().start()];
  try {
    await setUpHost({ client: { get: () => ({}) }, resource: String }, host, {
      MachineName: 'a',
      Cluster: { CaCertBase64: btoa((await issueCertificate()).cert), ClusterDNS: '10.96.0.10', Version: VERSIONS[1] },
      Kubelet: { ApiServer: '127.0.0.1:1', BootstrapToken: 'abcdef.0123456789abcdef' },
      NodeName: 'a',
      OCIImage: source.image,
    });
    const settings = {
      simulatedRoot: host.root,
      simulatedCommands: host.url,
      kubernetesSource: `${source.url}/release`,
    };
    const { effects } = start({ settings, log: createLogger('silent') });
    const outside = {
      journal: { stage: 'Steady', down: false, nodeUID: '' },
      ...{ running: ['kube1'], enabled: ['kube1'], serving: ['kube1'], built: { kube1: '1' }, applied: { kube1: '1' } },
      ...{ boots: 0, restarts: 0 },
    };
    const both = async (name: string, { version = '1', ...input }) => {
      const [group, method] = name.split('.');
      const given = (spelt) => (group === 'slots' ? { ...input, version: resourceOf(spelt) } : input);
      const real = await outcomeOf(() => effects[group][method](given(VERSIONS[version]), new AbortController()));
      const modelled = await outcomeOf(() => model.effects[group][method](given(version), outside));
      const shape = (result) => (result?.spare ? { ...result, invocationID: result.invocationID !== '' } : result);
      expect([name, input, shape(real)]).toEqual([name, input, shape(modelled)]);
      return real;
    };
    for (const { method, slot, version } of moves) {
      const { slot: from, spare: to } = await both('slots.active', {});
      await both('slots.differs', { version });
      // That the tables delete no slot that runs is an invariant, and is not for the effects to keep.
      if (method === 'build' && !outside.running.includes(to)) await both('slots.build', { slot: to, version });
      else if (method === 'retire' && outside.built[to]) {
        await both('slots.stop', { slot: from });
        await both('journal.write', { stage: 'Retiring', from, to });
        await both('slots.adopt', { slot: to });
        await both('slots.active', {});
        await both('slots.remove', { slot: from });
      } else if (method !== 'build' && method !== 'retire') await both(`slots.${method}`, { slot });
      await both('journal.read', {});
      expect([host.running, SLOTS.filter((it) => host.slots[it].enabled)]).toEqual([outside.running, outside.enabled]);
      // The model is the gloomier: it counts on no kubelet that it has not brought up.
      expect(outside.serving.filter((it) => !host.isServing(it))).toEqual([]);
    }
  } finally {
    for (const server of [host, source]) server.stop();
    scratch.remove();
  }
});
