import { ApiObject, Chart } from 'cdk8s';
import { ServiceAccount, k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { accessOf } from '../table/analysis/access.js';
import { agentsOf } from '../table/agent.js';
import type { Project } from '../table/model.js';
import { DisabledGuards } from './DisabledGuards.js';
import {
  type Installation,
  accessOfInstallation,
  isGuarded,
  labelsOf,
  ownNamespaceOf,
  policyGuards,
} from './installation.js';
import { Permissions, RBAC_GROUP } from './Permissions.js';
import { podOf, podSecurityLevelOf } from './pod.js';
import { Policies } from './Policies.js';
import { extenderServiceOf } from './scheduler.js';
import { extendersOf } from './extenders.js';
import { UserRoles } from './UserRoles.js';
import { Webhooks } from './Webhooks.js';

/**
 * The webhooks fail closed, so a ready replica must remain throughout. On the host's network a new pod cannot start
 * beside an old one, and there may be no spare node, so there an old one goes first.
 */
function rollingUpdateOf({ hostNetwork }: Installation): { maxUnavailable: number; maxSurge: number } {
  return hostNetwork ? { maxUnavailable: 1, maxSurge: 0 } : { maxUnavailable: 0, maxSurge: 1 };
}

/** Everything but the CRDs. */
export class ControllerChart extends Chart {
  constructor(scope: Construct, id: string, project: Project, installation: Installation) {
    const { name, namespace, replicas } = installation;
    const labels = labelsOf(installation);
    super(scope, id, { labels });
    const metadata = { name, namespace };
    const selector = { matchLabels: labels };

    if (namespace === ownNamespaceOf(name)) {
      new k8s.KubeNamespace(this, 'namespace', {
        metadata: {
          name: namespace,
          labels: { 'pod-security.kubernetes.io/enforce': podSecurityLevelOf(installation) },
        },
      });
    }
    new ServiceAccount(this, 'account', { metadata, automountToken: true });
    const account = { kind: 'ServiceAccount', ...metadata };
    new Permissions(this, 'permissions', name, account, accessOfInstallation(installation));
    for (const controller of agentsOf(project, installation.controllers)) {
      const group = { apiGroup: RBAC_GROUP, kind: 'Group', name: controller.agent.group };
      new Permissions(this, `agent-${controller.name}`, controller.agent.role, group, accessOf([controller]));
    }
    // As plain JSON: the typed construct would drop the fields of a volume that are newer than it.
    new ApiObject(this, 'deployment', {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: {
        replicas,
        selector,
        strategy: { type: 'RollingUpdate', rollingUpdate: rollingUpdateOf(installation) },
        template: { metadata: { labels }, spec: podOf(installation, labels) },
      },
    });
    const one = k8s.IntOrString.fromNumber(1);
    new k8s.KubePodDisruptionBudget(this, 'budget', { metadata, spec: { selector, maxUnavailable: one } });
    const ports = extendersOf(installation).map(({ port }) => ({ name: `filter-${port}`, port }));
    if (ports.length > 0)
      new k8s.KubeService(this, 'extender', {
        metadata: { name: extenderServiceOf(name), namespace },
        spec: { selector: labels, ports },
      });
    if (isGuarded(installation)) new Webhooks(this, 'webhooks', installation, labels);
    new Policies(this, 'policies', name, policyGuards(installation));
    new DisabledGuards(this, 'disabled', project, installation);
    new UserRoles(this, 'user-roles', installation);
  }
}
