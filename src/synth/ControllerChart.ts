import { Chart } from 'cdk8s';
import { ServiceAccount, k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { accessOf } from '../table/access.js';
import { agentsOf } from '../table/agent.js';
import type { Project } from '../table/model.js';
import { certificateSecretOf } from '../table/names.js';
import { type Installation, accessOfInstallation, isGuarded, ownNamespaceOf, webhookGuards } from './installation.js';
import { Permissions, RBAC_GROUP } from './Permissions.js';
import { Policies } from './Policies.js';
import { extenderServiceOf, extendersOf } from './scheduler.js';
import { UserRoles } from './UserRoles.js';
import { WEBHOOK_PORT, Webhooks } from './Webhooks.js';

const PORTS = { metrics: 8080, health: 8081 };
const CERT_DIR = '/etc/interlock/webhook';
const NON_ROOT = 65532;

/** Everything but the CRDs. */
export class ControllerChart extends Chart {
  constructor(scope: Construct, id: string, project: Project, installation: Installation) {
    const { name, namespace, replicas } = installation;
    const labels = { 'app.kubernetes.io/name': name };
    super(scope, id, { labels });
    const metadata = { name, namespace };
    const selector = { matchLabels: labels };

    if (namespace === ownNamespaceOf(name)) {
      new k8s.KubeNamespace(this, 'namespace', {
        metadata: { name: namespace, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
      });
    }
    new ServiceAccount(this, 'account', { metadata, automountToken: true });
    const account = { kind: 'ServiceAccount', ...metadata };
    new Permissions(this, 'permissions', name, account, accessOfInstallation(installation));
    for (const controller of agentsOf(project, installation.controllers)) {
      const group = { apiGroup: RBAC_GROUP, kind: 'Group', name: controller.agent.group };
      new Permissions(this, `agent-${controller.name}`, controller.agent.role, group, accessOf([controller]));
    }
    const topologySpreadConstraints = ['kubernetes.io/hostname', 'topology.kubernetes.io/zone'].map((topologyKey) => ({
      topologyKey,
      maxSkew: 1,
      whenUnsatisfiable: 'ScheduleAnyway',
      labelSelector: selector,
    }));
    const [none, one] = [k8s.IntOrString.fromNumber(0), k8s.IntOrString.fromNumber(1)];
    new k8s.KubeDeployment(this, 'deployment', {
      metadata,
      spec: {
        replicas,
        selector,
        // The webhooks fail closed, so a ready replica must remain throughout.
        strategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: none, maxSurge: one } },
        template: { metadata: { labels }, spec: { ...podOf(installation), topologySpreadConstraints } },
      },
    });
    new k8s.KubePodDisruptionBudget(this, 'budget', { metadata, spec: { selector, maxUnavailable: one } });
    const ports = extendersOf(installation).map(({ port }) => ({ name: `filter-${port}`, port }));
    if (ports.length > 0)
      new k8s.KubeService(this, 'extender', {
        metadata: { name: extenderServiceOf(name), namespace },
        spec: { selector: labels, ports },
      });
    if (isGuarded(installation)) new Webhooks(this, 'webhooks', installation, labels);
    const served = webhookGuards(installation);
    const guards = installation.controllers.flatMap((controller) => controller.guards);
    new Policies(
      this,
      'policies',
      name,
      guards.filter((guard) => !served.includes(guard)),
    );
    new UserRoles(this, 'user-roles', installation);
  }
}

function podOf(installation: Installation): k8s.PodSpec {
  const { name, image, controllers, featureGates, certificates, memory } = installation;
  const reachable = extendersOf(installation).map(({ setting, port }): [string, string] => [setting, `:${port}`]);
  const settings = { ...Object.fromEntries(reachable), ...installation.settings };
  const guarded = isGuarded(installation);
  const mounted = guarded && certificates === 'cert-manager';
  const mounts = [
    ...controllers.flatMap((controller) => controller.mounts),
    ...(mounted ? [{ secret: certificateSecretOf(name), path: CERT_DIR, optional: false }] : []),
  ];
  const secrets = [...new Map(mounts.map(({ path, secret }) => [path, secret]))];
  const args = [
    ...[
      'run',
      '--leader-elect',
      `--name=${name}`,
      `--controllers=${controllers.map((controller) => controller.name).join(',')}`,
    ],
    ...(guarded ? ['--shutdown-delay=5s'] : []),
    ...(installation.admissionPolicies ? [] : ['--admission-policies=false']),
    ...(mounted ? [`--webhook-cert-dir=${CERT_DIR}`] : []),
    ...Object.entries(featureGates).map(([gate, value]) => `--feature-gates=${gate}=${value}`),
    // The kubelet would expand $(NAME).
    ...Object.entries(settings).map(([setting, value]) => `--set=${setting}=${value.split('$').join('$$')}`),
  ];
  const probe = (path: string, more: Partial<k8s.Probe> = {}): k8s.Probe => ({
    httpGet: { path, port: k8s.IntOrString.fromString('health') },
    timeoutSeconds: 5,
    ...more,
  });
  const quantity = (text: string): k8s.Quantity => k8s.Quantity.fromString(text);
  return {
    serviceAccountName: name,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NON_ROOT,
      runAsGroup: NON_ROOT,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    volumes: secrets.map(([path, secretName], index) => ({
      name: `secret-${index}`,
      secret: { secretName, optional: mounts.every((mount) => mount.path !== path || mount.optional) || undefined },
    })),
    containers: [
      {
        name: 'controller',
        image,
        args,
        ports: Object.entries({ ...PORTS, ...(guarded && { webhook: WEBHOOK_PORT }) }).map(([port, containerPort]) => ({
          name: port,
          containerPort,
        })),
        volumeMounts: secrets.map(([mountPath], index) => ({ name: `secret-${index}`, mountPath, readOnly: true })),
        startupProbe: probe('/healthz', { periodSeconds: 2, failureThreshold: 60 }),
        livenessProbe: probe('/healthz'),
        readinessProbe: probe('/readyz', { periodSeconds: 2 }),
        resources: {
          requests: { cpu: quantity('100m'), memory: quantity(memory) },
          limits: { memory: quantity(memory) },
        },
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
      },
    ],
  };
}
