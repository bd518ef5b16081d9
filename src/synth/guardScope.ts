// Which requests a guard is asked about, in the terms that webhooks and policies share.
import type { k8s } from 'cdk8s-plus-28';
import type { Guard } from '../table/model.js';

const NAMESPACE_LABEL = 'kubernetes.io/metadata.name';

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
