import { type Deployment, Service, k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import type { Guard } from '../table/model.js';
import type { Installation } from './installation.js';

export const WEBHOOK_PORT = 9443;

/** The Service in front of the admission server, and one webhook for each guard. */
export class Webhooks extends Construct {
  constructor(scope: Construct, id: string, { name, namespace, controllers }: Installation, deployment: Deployment) {
    super(scope, id);
    const ports = [{ name: 'webhook', port: 443, targetPort: WEBHOOK_PORT }];
    const service = new Service(this, 'service', { metadata: { name, namespace }, selector: deployment, ports });
    const clientConfig = { service: { name: service.name, namespace, path: '/validate' } };
    new k8s.KubeValidatingWebhookConfiguration(this, 'configuration', {
      metadata: { name },
      webhooks: controllers.flatMap(({ guards }) => guards).map((guard) => webhookOf(guard, clientConfig)),
    });
  }
}

function webhookOf(guard: Guard, clientConfig: k8s.WebhookClientConfig): k8s.ValidatingWebhook {
  const { group, version, plural, namespaced, namespace } = guard.resource;
  return {
    name: `${guard.name}.${guard.controller}.interlock.dev`,
    clientConfig,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: guard.failurePolicy,
    rules: [
      {
        apiGroups: [group],
        apiVersions: [version],
        resources: [plural],
        operations: [...guard.operations],
        scope: namespaced ? 'Namespaced' : 'Cluster',
      },
    ],
    ...(namespace && { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } }),
    ...(guard.match && { matchConditions: [{ name: guard.name, expression: guard.match.text }] }),
  };
}
