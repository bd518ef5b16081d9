import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { WEBHOOK_CONFIGURATIONS } from '../../dist/lib/src/runtime/webhook/certificates.js';

/** Asks the webhook about a claim's deletion every 10 ms until `load` ends, as the API server would. Gives the milliseconds of each. */
export async function timeGuard(site, volume, load) {
  const { clientConfig } = (await site.client.get(WEBHOOK_CONFIGURATIONS, { name: 'interlock' })).webhooks[0];
  const agent = new Agent({ keepAlive: true, ca: Buffer.from(clientConfig.caBundle, 'base64') });
  const oldObject = await site.client.get(site.kind('PersistentVolumeClaim'), volume.claim);
  const review = {
    uid: 'bench',
    resource: { resource: 'persistentvolumeclaims' },
    operation: 'DELETE',
    ...volume.claim,
    oldObject,
  };
  const body = JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request: review });
  const ask = async () => {
    const began = performance.now();
    const sent = request(clientConfig.url, { agent, method: 'POST', headers: { 'content-type': 'application/json' } });
    const { response } = await json((await once(sent.end(body), 'response'))[0]);
    if (typeof response?.allowed !== 'boolean') throw new Error('the webhook gave no verdict');
    return performance.now() - began;
  };
  await ask();
  // By the clock, not after each answer, so that a stall counts for every request that it delays.
  const asked = [];
  const timer = setInterval(() => asked.push(ask().catch((error) => error)), 10);
  await load().finally(() => clearInterval(timer));
  const times = await Promise.all(asked);
  agent.destroy();
  const failure = times.find((time) => time instanceof Error);
  if (failure) throw failure;
  return times;
}
