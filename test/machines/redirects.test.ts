import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { Bmc } from '../../src/controllers/machines/Bmc.js';
import { EffectFault } from '../../src/index.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';

// The BMC is a stand-in. Its neighbour has the same certificate, so that only the origin tells them apart.
const SESSIONS = '/redfish/v1/SessionService/Sessions';
const SYSTEM = '/redfish/v1/Systems/1';
const RESET = `${SYSTEM}/Actions/ComputerSystem.Reset`;
const certificate = await issueCertificate();
const context = { signal: new AbortController().signal };
let bmc, access, own, neighbour, redirect, power;

async function serve(answer) {
  const seen = [];
  const server = createServer(certificate, async (request, response) => {
    const { method, url, headers } = request;
    seen.push({ method, url, token: headers['x-auth-token'], body: await text(request) });
    const [status, replyHeaders, body] = answer(request);
    response.writeHead(status, replyHeaders).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, seen, url: `https://127.0.0.1:${server.address().port}` };
}

beforeEach(async () => {
  power = 'On';
  neighbour = await serve(() => [200]);
  own = await serve(({ method, url }) => {
    const [status, location, headers] = redirect(url, method) ?? [];
    if (status) return [status, { ...(location !== undefined && { location }), ...headers }];
    if (method === 'POST' && url.includes(SESSIONS))
      return [201, { 'x-auth-token': 'token', location: `${SESSIONS}/7` }];
    return method === 'GET' ? [200, {}, { PowerState: power }] : [204];
  });
  bmc = new Bmc();
  const fingerprint = await bmc.fingerprint({ url: own.url }, context);
  access = { url: own.url, deviceID: '1', fingerprint, username: 'admin', password: btoa('secret') };
});
afterEach(async () => {
  await bmc.close();
  for (const { server } of [own, neighbour]) server.close();
  expect(neighbour.seen).toEqual([]);
});

const reset = () => bmc.reset({ access, resetType: 'ForceOff' }, context);
const resets = () => own.seen.filter(({ body }) => body.includes('ForceOff')).map(({ url }) => url);

test.each([301, 302, 307, 308])('a %d that adds a slash is followed with the same method and body', async (status) => {
  redirect = (url) => (url.endsWith('/') ? undefined : [status, `${own.url}${url}/`]);
  await reset();
  await bmc.close();
  expect(own.seen.filter(({ url }) => url.endsWith('/'))).toEqual([
    { method: 'POST', url: `${SESSIONS}/`, body: '{"UserName":"admin","Password":"secret"}' },
    { method: 'GET', url: `${SYSTEM}/`, token: 'token', body: '' },
    { method: 'POST', url: `${RESET}/`, token: 'token', body: '{"ResetType":"ForceOff"}' },
    { method: 'DELETE', url: `${SESSIONS}/7/`, token: 'token', body: '' },
  ]);
});

test('a read follows a 303, a relative link and a query', async () => {
  redirect = (url) => ({ [SYSTEM]: [303, 'a/b'], '/redfish/v1/Systems/a/b': [302, 'c?d=e'] })[url];
  expect(await bmc.powerState({ access }, context)).toBe('On');
  expect(own.seen.at(-1).url).toBe('/redfish/v1/Systems/a/c?d=e');
});

test.each([
  ['another port', () => `${neighbour.url}/`],
  ['another port, with no scheme', () => neighbour.url.replace('https:', '')],
  ['plain HTTP', () => `${own.url.replace('https', 'http')}/`],
])('a redirect to %s is refused', async (_, location) => {
  const refusal = { fault: 'Refused', message: expect.stringContaining('redirects to another origin') };
  redirect = () => [307, location()];
  await expect(reset()).rejects.toMatchObject(refusal);
  redirect = (url) => (url === RESET ? [307, location()] : undefined);
  await expect(reset()).rejects.toMatchObject(refusal);
  expect(resets()).toEqual([RESET]);
});

test.each([
  ['more than 5 times', (url) => `${url}/x`, 6],
  ['in a circle', (url) => url, 1],
  ['with no valid Location', () => undefined, 1],
  ['with no valid Location', () => 'https://[', 1],
])('a BMC that redirects %s is refused', async (why, next, requests) => {
  redirect = (url, method) => (method === 'GET' ? [308, next(url)] : undefined);
  await expect(reset()).rejects.toMatchObject({ fault: 'Refused', message: expect.stringContaining(why) });
  expect(own.seen.filter(({ method }) => method === 'GET')).toHaveLength(requests);
});

test('a 303 means that a login or a reset was carried out, so neither is sent again', async () => {
  redirect = (url) =>
    ({ [SESSIONS]: [303, `${SESSIONS}/8`, { 'x-auth-token': 'other' }], [RESET]: [303, `${RESET}/`] })[url];
  await reset();
  expect(own.seen.map(({ url, token }) => [url, token])).toEqual([
    [SESSIONS, undefined],
    [SYSTEM, 'other'],
    [RESET, 'other'],
  ]);
});

test.each(['/redfish/v1/TaskService/Tasks/1', RESET])(
  'a reset that gets a 302 to %s is not sent again, and its outcome is unknown',
  async (location) => {
    redirect = (url) => (url === RESET ? [302, location] : undefined);
    const error = await reset().catch((thrown) => thrown);
    expect(error.message).toContain('HTTP 302');
    expect(error).not.toBeInstanceOf(EffectFault);
    expect(resets()).toEqual([RESET]);
  },
);
