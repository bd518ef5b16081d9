import { type EffectContext, EffectFault } from 'kube-interlock';
import type { StartBuckets, StoreFault } from '../../../generated/controllers/buckets.js';

const start: StartBuckets = ({ settings, readSecret }) => {
  /** Gives false if there is no such bucket. */
  async function send(method: string, path: string, { signal }: EffectContext): Promise<boolean> {
    if (!settings.endpoint) throw new EffectFault<StoreFault>('Refused', 'the setting buckets.endpoint is empty');
    const headers = settings.tokenFile
      ? { authorization: `Bearer ${await readSecret(settings.tokenFile)}` }
      : undefined;
    const { ok, status, body } = await fetch(`${settings.endpoint}/${path}`, { method, headers, signal });
    await body?.cancel();
    if (ok || (status === 404 && method !== 'PUT')) return ok;
    const message = `${method} ${path}: status ${status}`;
    // A fault promises that the call is over. After any other error, Interlock waits for it to settle.
    throw status < 500 ? new EffectFault<StoreFault>('Refused', message) : new Error(message);
  }

  return {
    effects: {
      store: {
        exists: ({ name }, context) => send('HEAD', name, context),
        create: async ({ name }, context) => void (await send('PUT', name, context)),
        remove: async ({ name }, context) => void (await send('DELETE', name, context)),
      },
    },
  };
};

export default start;
