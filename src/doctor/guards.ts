// Whether the guards in force are those of the installation: none lifted, and none left over.
import { isDeepStrictEqual } from 'node:util';
import type { KubeClient } from '../kube/KubeClient.js';
import { WEBHOOK_CONFIGURATIONS, type WebhookConfiguration } from '../runtime/webhook/certificates.js';
import type { Diagnosis } from '../runtime/effects/implementation.js';
import { webhookOf } from '../synth/guardScope.js';
import { type Installation, policyGuards, webhookGuards } from '../synth/installation.js';
import { ADMISSION_API, policyNameOf } from '../synth/policyNames.js';
import type { KubeObject } from '../object/json.js';
import { listInstalled } from './listInstalled.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

type Binding = KubeObject & { spec: { policyName: string; validationActions: string[] } };

function error(message: string): Diagnosis {
  return { level: 'error', message };
}

/** What decides which requests a webhook gets. The API server writes an absent selector as an empty one. */
function scopeOf(webhook: object): unknown {
  const { rules, matchConditions, namespaceSelector = {}, objectSelector = {} } = webhook as Record<string, unknown>;
  return { rules, matchConditions, namespaceSelector, objectSelector };
}

async function checkWebhooks(client: KubeClient, installation: Installation): Promise<Diagnosis[]> {
  const configuration = await client.get<WebhookConfiguration>(WEBHOOK_CONFIGURATIONS, { name: installation.name });
  if (!configuration) return [];
  const live = new Map(configuration.webhooks?.map((webhook) => [webhook.name, webhook]));
  const found = webhookGuards(installation).flatMap((guard): Diagnosis[] => {
    const wanted = webhookOf(guard, installation);
    const webhook = live.get(wanted.name);
    live.delete(wanted.name);
    if (!webhook) return [error(`the guard ${guard.name} is lifted: it has no webhook; apply the manifests`)];
    if (wanted.failurePolicy === 'Fail' && webhook.failurePolicy !== 'Fail')
      return [error(`the guard ${guard.name} is lifted: its failurePolicy is Ignore; apply the manifests`)];
    if (isDeepStrictEqual(scopeOf(webhook), scopeOf(wanted))) return [];
    const message = `the webhook of the guard ${guard.name} matches other requests than in the manifests; apply them`;
    return [{ level: 'warning', message }];
  });
  for (const name of live.keys())
    found.push(error(`the webhook ${name} is stale: no installed guard answers it; apply the manifests`));
  if (configuration.metadata.annotations?.[LAST_APPLIED]?.includes('"resourceVersion"')) {
    const remedy = `kubectl annotate validatingwebhookconfiguration ${installation.name} ${LAST_APPLIED}-`;
    found.push(error(`a "kubectl replace" has left the webhooks so that every apply fails; run "${remedy}"`));
  }
  return found;
}

async function checkPolicies(client: KubeClient, installation: Installation): Promise<Diagnosis[]> {
  const [policies, bindings] = await Promise.all([
    listInstalled(client, installation, ADMISSION_API, 'ValidatingAdmissionPolicy'),
    listInstalled<Binding>(client, installation, ADMISSION_API, 'ValidatingAdmissionPolicyBinding'),
  ]);
  const inForce = new Set(
    bindings
      .filter(({ spec }) => spec.validationActions.includes('Deny'))
      .filter(({ spec }) => policies.some(({ metadata }) => metadata.name === spec.policyName))
      .map(({ metadata }) => metadata.name),
  );
  const lifted = policyGuards(installation).filter((guard) => !inForce.delete(policyNameOf(installation.name, guard)));
  return [
    ...lifted.map(({ name }) => error(`the guard ${name} is lifted: no policy of it denies; apply the manifests`)),
    ...[...inForce].map((name) =>
      error(`the policy ${name} is stale; run "kubectl delete validatingadmissionpolicybinding ${name}"`),
    ),
  ];
}

export async function checkGuards(client: KubeClient, installation: Installation): Promise<Diagnosis[]> {
  return (await Promise.all([checkWebhooks(client, installation), checkPolicies(client, installation)])).flat();
}
