import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { WEBHOOK_CONFIGURATIONS } from '../../dist/lib/src/runtime/certificates.js';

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
  const times = [];
  let loaded = true;
  const loading = load().finally(() => (loaded = false));
  const asking = async () => {
    for (; loaded; await sleep(10)) times.push(await ask());
  };
  await Promise.all([loading, asking()]).finally(() => agent.destroy());
  return times;
}
