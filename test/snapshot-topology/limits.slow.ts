import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { setImmediate as nextIteration } from 'node:timers/promises';
import { serve } from '../../src/controllers/snapshot-topology/extender.js';
import { NodeFinder } from '../../src/controllers/snapshot-topology/NodeFinder.js';
import { freePort } from '../../src/dev/freePort.js';
import { createLogger } from '../../src/runtime/observability/log.js';
import { eventually } from '../support/cluster.js';

// The procedures are stand-ins: every claim is confined to the zone a, and no node is known.
const MIB = 2 ** 20;
const reads = { now: 0, most: 0 };
async function read(answer) {
  reads.most = Math.max(reads.most, (reads.now += 1));
  await nextIteration();
  reads.now -= 1;
  return answer;
}
const procedures = {
  restoreLimit: () =>
    read({ reason: 'elsewhere', terms: [{ matchLabelExpressions: [{ key: 'zone', values: ['a'] }] }] }),
  lookUpNodes: async ({ names }) => (names ? read([]) : []),
};

let server, url;
beforeAll(async () => {
  const address = `127.0.0.1:${await freePort()}`;
  server = await serve(procedures, address, createLogger('silent'));
  url = `http://${address}/filter`;
});
afterAll(() => server.close());

const list = (count: number, make) => Array.from({ length: count }, (_, at) => make(at));
const podWith = (claims: number) => ({
  metadata: { name: 'p' },
  spec: { volumes: list(claims, (at) => ({ name: `v${at}`, ephemeral: {} })) },
});
const nodeWith = (odd: string) => `{"metadata":{"name":"n","labels":{"zone":"a"}},"odd":${odd}}`;
const whole = (...items: string[]) => `{"Pod":${JSON.stringify(podWith(1))},"Nodes":{"items":[${items}]}}`;
const named = (NodeNames: unknown[], Pod: object = podWith(0)) => JSON.stringify({ Pod, NodeNames });
const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels);
const post = (body: string) => fetch(url, { method: 'POST', body });

/** A call that is never finished. */
function begin(headers = {}) {
  const outgoing = request(url, { method: 'POST', headers }).on('error', () => undefined);
  outgoing.flushHeaders();
  const answer = new Promise((resolve) =>
    outgoing.on('response', async (reply) => resolve([reply.statusCode, (await json(reply)).Error])),
  );
  return { outgoing, answer };
}

test('whole nodes are found whatever their strings hold, and wherever a chunk ends', () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],é') });
  const nodes = fc.array(fc.dictionary(text, fc.oneof(text, fc.jsonValue())));
  fc.assert(
    fc.property(nodes, text, fc.integer({ min: 1, max: 9 }), fc.nat(2), (items, name, step, indent) => {
      const Pod = { metadata: { name, labels: { name } }, spec: { volumes: [{ name }] } };
      const bytes = Buffer.from(JSON.stringify({ Nodes: { items }, Pod }, null, indent));
      const finder = new NodeFinder();
      for (let at = 0; at < bytes.length; at += step) finder.scan(bytes.subarray(at, at + step));
      const found = finder.spans.map(({ start, end }) => JSON.parse(bytes.toString('utf8', start, end)));
      expect(JSON.stringify(found)).toBe(JSON.stringify(items));
    }),
  );
});

test('5,000 whole nodes are judged, and those that pass go back unchanged', async () => {
  const status = { images: list(50, (at) => ({ names: [`é/${'x'.repeat(150)}:${at}`], sizeBytes: at })) };
  const items = list(5000, (at) => ({ metadata: { name: `n${at}`, labels: { zone: 'ab'[at % 2] } }, status }));
  const reply = await post(JSON.stringify({ Nodes: { items }, Pod: podWith(1) }));
  const expected = JSON.stringify({
    Nodes: { items: items.filter((_, at) => at % 2 === 0) },
    FailedAndUnresolvableNodes: Object.fromEntries(list(2500, (at) => [`n${2 * at + 1}`, 'elsewhere'])),
  });
  expect((await reply.text()) === expected).toBe(true);
});

test('a deep node is answered', async () => {
  expect(await (await post(whole(nodeWith(nested(100_000))))).text()).toContain(nodeWith(nested(100_000)));
});

test.each([
  ['a large node', () => whole(nodeWith(`"${'x'.repeat(8 * MIB)}"`)), 413, 'a node is larger than 8 MiB'],
  ['a very deep node', () => whole(nodeWith(nested(250_000))), 413, 'a node has more than 250000 values'],
  ['a large pod', () => named([], { odd: 'x'.repeat(8 * MIB) }), 413, 'whole nodes, is larger than 8 MiB'],
  ['a million names', () => named(list(1e6, String)), 413, 'whole nodes, has more than 250000 values'],
  ['too many names', () => named(list(100_001, String)), 400, 'NodeNames has more than 100000 nodes'],
  ['too many nodes', () => whole(list(100_001, () => '{}').join()), 413, 'more than 100000 nodes'],
  ['too many volumes', () => named([], podWith(1001)), 400, 'has more than 1000 volumes'],
  ['a long name', () => named(['x'.repeat(254)]), 400, 'at most 253 characters'],
  ['a node that is not JSON', () => whole(nodeWith('nonsense')), 400, 'not JSON'],
  ['a node that is cut short', () => whole(nodeWith('1')).slice(0, -5), 400, 'not JSON'],
  ['a node with no name', () => whole('{"start":0,"end":1}'), 400, 'Nodes.items[].metadata'],
  ['a node that is no object', () => whole('[]'), 400, 'Nodes.items is no list of objects'],
])('%s is refused with the cause', async (_, body, status, why) => {
  const reply = await post(body());
  expect([reply.status, (await reply.json()).Error]).toEqual([status, expect.stringContaining(why)]);
});

test('a call that says it is too large is refused before it is sent', async () => {
  const { outgoing, answer } = begin({ 'content-length': 256 * MIB + 1 });
  expect(await answer).toEqual([413, expect.stringContaining('larger than 256 MiB')]);
  outgoing.destroy();
});

test('calls are refused once they need too much memory together, and a caller that leaves gives its share back', async () => {
  const node = Buffer.from(`${nodeWith(`"${'x'.repeat(4 * MIB)}"`)},`);
  const send = async ({ outgoing }, nodes: number) => {
    outgoing.write('{"Nodes":{"items":[');
    for (let at = 0; at < nodes; at += 1) await new Promise((resolve) => outgoing.write(node, resolve));
  };
  const calls = [begin(), begin()];
  await Promise.all(calls.map((call) => send(call, 45)));
  expect(await Promise.race(calls.map(({ answer }) => answer))).toEqual([503, expect.stringContaining('320 MiB')]);
  expect((await post(named(['n']))).status).toBe(200);
  for (const { outgoing } of calls) outgoing.destroy();
  await eventually(async () => {
    const alone = begin();
    await send(alone, 66);
    const answer = await alone.answer;
    alone.outgoing.destroy();
    expect(answer).toEqual([413, expect.stringContaining('larger than 256 MiB')]);
  });
});

test('many claims and many unknown nodes are read a few at a time', async () => {
  const replies = await Promise.all(list(8, () => post(named(list(200, String), podWith(100)))));
  for (const reply of replies) expect(Object.keys((await reply.json()).FailedAndUnresolvableNodes)).toHaveLength(200);
  expect(reads.most).toBe(4);
});
