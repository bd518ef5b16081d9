import { type EffectContext, EffectFault } from 'kube-interlock';
import type { ProviderFault, StartDatabases } from '../../../generated/controllers/databases.js';

const start: StartDatabases = ({ settings, readSecret }) => {
  async function send<TReply>(method: string, path: string, { signal }: EffectContext, body?: object): Promise<TReply> {
    if (!settings.endpoint) throw new EffectFault<ProviderFault>('Refused', 'the setting databases.endpoint is empty');
    const headers = {
      authorization: `Bearer ${await readSecret(settings.tokenFile)}`,
      'content-type': 'application/json',
    };
    const response = await fetch(`${settings.endpoint}${path}`, {
      method,
      headers,
      signal,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (response.ok) return JSON.parse(text || 'null') as TReply;
    if (method === 'DELETE' && response.status === 404) return null as TReply;
    const message = `${method} ${path}: ${response.status} ${text.slice(0, 200)}`;
    // After a 5xx nobody knows whether the provider has acted, so that must not be a fault.
    throw response.status < 500 ? new EffectFault<ProviderFault>('Refused', message) : new Error(message);
  }

  return {
    effects: {
      provider: {
        find: ({ tag }, context) => send('GET', `/databases?tag=${encodeURIComponent(tag)}`, context),
        create: ({ tag }, context) => send('POST', '/databases', context, { tag }),
        resetPassword: ({ id }, context) => send('POST', `/databases/${encodeURIComponent(id)}/password`, context),
        remove: ({ id }, context) => send('DELETE', `/databases/${encodeURIComponent(id)}`, context),
      },
    },
  };
};

export default start;
