import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import type { Installation } from './installation.js';

/** The ClusterRoles that controllers offer to their users. Nothing binds or aggregates them. */
export class UserRoles extends Construct {
  constructor(scope: Construct, id: string, { name, controllers }: Installation) {
    super(scope, id);
    for (const role of controllers.flatMap(({ roles }) => roles)) {
      new k8s.KubeClusterRole(this, role.name, {
        metadata: { name: `${name}-${role.name}`, annotations: { 'kubernetes.io/description': role.description } },
        rules: role.allows.map(({ resource, verbs }) => ({
          apiGroups: [resource.group],
          resources: [resource.plural],
          verbs: [...verbs],
        })),
      });
    }
  }
}
