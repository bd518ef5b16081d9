// The server here is a stand-in, as a real one cannot be told when to refuse a stream.
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { constants, createSecureServer } from 'node:http2';
import { endpointWithToken } from '../../src/kube/Endpoint.js';
import { KubeClient } from '../../src/kube/KubeClient.js';
import { LEASES } from '../../src/kube/Lease.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { Writer } from '../../src/runtime/cluster/Writer.js';
import { eventually } from '../support/cluster.js';

const name = { namespace: 'default', name: 'one' };
const OBJECT = JSON.stringify({ metadata: { ...name, resourceVersion: '2' } });
const cleanUps = [];
let tls;
beforeAll(async () => void (tls = await issueCertificate()));
afterEach(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));

async function clientOf(server, scheme: string) {
  server.on('connection', (socket) => cleanUps.push(() => socket.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = endpointWithToken({
    server: `${scheme}://127.0.0.1:${server.address().port}`,
    ca: tls.cert,
    token: 't',
  });
  const client = new KubeClient(endpoint);
  cleanUps.push(() => (client.close(), server.close()));
  return { client, endpoint, server };
}

const reply =
  (status: number, headers = {}) =>
  (stream) => {
    stream.respond({ ':status': status, ...headers });
    stream.end(status === 200 ? OBJECT : '');
  };

/** Treats the first requests as planned, and the rest as a success. */
async function serve(plan = [], maxConcurrentStreams = 100) {
  const streams = [];
  const server = createSecureServer({ ...tls, settings: { maxConcurrentStreams } }).on('stream', (stream) => {
    streams.push(stream.on('error', () => undefined).resume());
    (plan[streams.length - 1] ?? reply(200))(stream);
  });
  return { ...(await clientOf(server, 'https')), streams };
}

describe('a write', () => {
  // The second request of a connection is stream 3.
  test.each([
    ['REFUSED_STREAM', (stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM)],
    ['a GOAWAY that leaves it out', (stream) => stream.session.goaway(constants.NGHTTP2_NO_ERROR, 1)],
    ['such a GOAWAY with an error', (stream) => stream.session.goaway(constants.NGHTTP2_ENHANCE_YOUR_CALM, 1)],
    ['a 503 with Retry-After', reply(503, { 'retry-after': '0' })],
    ['a 503 with a date in Retry-After', reply(503, { 'retry-after': new Date().toUTCString() })],
  ])('is repeated after %s', async (_, refuse) => {
    const { client, streams } = await serve([reply(200), refuse]);
    await client.get(LEASES, name);
    expect([await client.patch(LEASES, name, {}), streams.length]).toEqual([JSON.parse(OBJECT), 3]);
  });

  test.each([
    ['a GOAWAY that covers it', (stream) => stream.session.goaway(constants.NGHTTP2_INTERNAL_ERROR, 3)],
    ['another reset', (stream) => stream.close(constants.NGHTTP2_INTERNAL_ERROR)],
    ['a bare 503', reply(503)],
    ['a 504 with Retry-After', reply(504, { 'retry-after': '1' })],
  ])('may have been carried out after %s, and is not repeated', async (_, fail) => {
    const { client, streams } = await serve([reply(200), fail]);
    await client.get(LEASES, name);
    await expect(client.patch(LEASES, name, {})).rejects.toMatchObject({ outcomeUnknown: true });
    expect(streams.length).toBe(2);
  });

  test('that is given up during its back-off is known not to have happened', async () => {
    const [{ client }, stop] = [await serve([reply(503, { 'retry-after': '30' })]), new AbortController()];
    client.onReply = () => stop.abort();
    await expect(client.patch(LEASES, name, {}, { signal: stop.signal })).rejects.toMatchObject({
      code: 503,
      outcomeUnknown: false,
    });
  });

  test('is answered on a connection that is going away, and the next takes a new one', async () => {
    const { client } = await serve([(stream) => (stream.session.goaway(), reply(200)(stream))]);
    for (const attempt of [1, 2]) expect(await client.patch(LEASES, name, { attempt })).toEqual(JSON.parse(OBJECT));
  });
});

describe.each(['patch', 'create', 'apply', 'delete'])('a %s is not sent if the Lease lapses while it waits', (verb) => {
  const write = { verb, resource: LEASES, name, body: { metadata: name }, uid: 'u', resourceVersion: '1' };
  const NOT_SENT = { type: 'fault', fault: { message: 'lapsed' }, open: false };
  function leader(client: KubeClient) {
    const [writer, lease] = [new Writer(client, { cacheFor: () => undefined }), { held: true }];
    const requireLease = () => {
      if (!lease.held) throw new Error('lapsed');
    };
    return { lapse: () => (lease.held = false), send: () => writer.write(write, requireLease) };
  }

  test('for credentials', async () => {
    const { client, endpoint, streams } = await serve();
    const [{ lapse, send }, { credentials }] = [leader(client), endpoint];
    endpoint.credentials = () => credentials().finally(lapse);
    expect([await send(), streams.length]).toMatchObject([NOT_SENT, 0]);
  });

  test('for another connection, as the first has no stream left', async () => {
    const { client, server, streams } = await serve([() => undefined], 1);
    const { lapse, send } = leader(client);
    client.get(LEASES, name).catch(() => undefined);
    await eventually(() => expect(streams.length).toBe(1));
    server.on('connection', lapse);
    expect([await send(), streams.length]).toMatchObject([NOT_SENT, 1]);
  });
});

describe('over HTTP/1.1', () => {
  /** Answers the first request of each connection, and hangs up on the second. */
  function hangsUp() {
    const used = new Set();
    const server = createServer(({ socket }, outgoing) =>
      used.has(socket) ? socket.destroy() : (used.add(socket), outgoing.end(OBJECT)),
    );
    return clientOf(server, 'http');
  }

  test('a read that meets a closed connection is repeated, and a write is not', async () => {
    const { client } = await hangsUp();
    await client.get(LEASES, name);
    expect(await client.get(LEASES, name)).toEqual(JSON.parse(OBJECT));
    await expect(client.patch(LEASES, name, {})).rejects.toMatchObject({ outcomeUnknown: true });
  });

  test('a gateway may close the connection after each reply', async () => {
    const server = createServer((_, outgoing) => outgoing.setHeader('connection', 'close').end(OBJECT));
    const { client } = await clientOf(server, 'http');
    for (const attempt of [1, 2, 3]) expect(await client.patch(LEASES, name, { attempt })).toEqual(JSON.parse(OBJECT));
  });

  test('when the gateway goes away, every request that waits for a connection fails as not sent', async () => {
    const { client, server } = await clientOf(
      createServer((_, outgoing) => outgoing.setHeader('connection', 'close').end(OBJECT)),
      'http',
    );
    const burst = () =>
      Promise.all(
        Array.from({ length: 30 }, () =>
          client.patch(LEASES, name, {}).then(
            () => 'done',
            ({ reason }) => reason,
          ),
        ),
      );
    expect(new Set(await burst())).toEqual(new Set(['done']));
    await once(server.close(), 'close');
    expect(new Set(await burst())).toEqual(new Set(['NotSent']));
  });

  test('a watch that is cut off is no clean end', async () => {
    const server = createServer(({ socket }, outgoing) => outgoing.write('\n', () => socket.destroy()));
    const { client } = await clientOf(server, 'http');
    await expect(client.watch(LEASES, '1', {}, () => undefined)).rejects.toMatchObject({ reason: 'NoAnswer' });
  });
});
