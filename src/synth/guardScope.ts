// Which requests a guard is asked about, in the terms that webhooks and policies share.
import type { k8s } from 'cdk8s-plus-28';
import type { Guard } from '../table/model.js';
import { matchConditionsOf } from '../table/analysis/policy.js';
import type { Installation } from './installation.js';

const NAMESPACE_LABEL = 'kubernetes.io/metadata.name';

/** The kinds that our own pods need in order to start and take the Lease. A guard on one of these must not judge our namespace. */
const NEEDED_TO_START = [
  'Pod',
  'ReplicaSet',
  'Deployment',
  'Lease',
  'Secret',
  'ConfigMap',
  'Service',
  'ServiceAccount',
  'Endpoints',
  'EndpointSlice',
];

export function ruleOf({ resource, operations }: Guard): k8s.RuleWithOperations {
  return {
    apiGroups: [resource.group],
    apiVersions: [resource.version],
    resources: [resource.plural],
    operations: [...operations],
    scope: resource.namespaced ? 'Namespaced' : 'Cluster',
  };
}

export function namespaceSelectorOf({ resource }: Guard, exempt?: string): k8s.LabelSelector | undefined {
  const matchExpressions = [
    ...(resource.namespace ? [{ key: NAMESPACE_LABEL, operator: 'In', values: [resource.namespace] }] : []),
    ...(exempt ? [{ key: NAMESPACE_LABEL, operator: 'NotIn', values: [exempt] }] : []),
  ];
  return matchExpressions.length > 0 ? { matchExpressions } : undefined;
}

export function webhookOf(guard: Guard, { name, namespace }: Installation): k8s.ValidatingWebhook {
  return {
    name: `${guard.name}.${guard.controller}.interlock.dev`,
    clientConfig: { service: { name, namespace, path: '/validate' } },
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: guard.failurePolicy,
    rules: [ruleOf(guard)],
    namespaceSelector: namespaceSelectorOf(
      guard,
      NEEDED_TO_START.includes(guard.resource.kind) ? namespace : undefined,
    ),
    matchConditions: matchConditionsOf(guard),
  };
}
