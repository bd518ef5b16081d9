import { Chart, Duration, Size } from 'cdk8s';
import * as kplus from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import type { Installation } from './installation.js';
import { Permissions } from './Permissions.js';
import { WEBHOOK_PORT, Webhooks } from './Webhooks.js';

const HEALTH_PORT = 8081;
const METRICS_PORT = 8080;
const CERT_DIR = '/etc/interlock/webhook';
const NON_ROOT = 65532;

/** Everything but the CRDs. */
export class ControllerChart extends Chart {
  constructor(scope: Construct, id: string, installation: Installation) {
    const { name, namespace, image, controllers } = installation;
    const labels = { 'app.kubernetes.io/name': name };
    super(scope, id, { labels });
    const metadata = { name, namespace };
    const guarded = controllers.some(({ guards }) => guards.length > 0);

    new kplus.k8s.KubeNamespace(this, 'namespace', { metadata: { name: namespace } });
    const serviceAccount = new kplus.ServiceAccount(this, 'account', { metadata, automountToken: true });
    new Permissions(this, 'permissions', installation, serviceAccount);
    const deployment = new kplus.Deployment(this, 'deployment', {
      metadata,
      podMetadata: { labels },
      select: false,
      // With no election, two controllers must never run at once.
      replicas: 1,
      strategy: kplus.DeploymentStrategy.recreate(),
      serviceAccount,
      automountServiceAccountToken: true,
    });
    deployment.select(kplus.LabelSelector.of({ labels }));
    const probe = (path: string): kplus.Probe =>
      kplus.Probe.fromHttpGet(path, { port: HEALTH_PORT, timeoutSeconds: Duration.seconds(5) });
    const container = deployment.addContainer({
      name: 'controller',
      image,
      imagePullPolicy: kplus.ImagePullPolicy.IF_NOT_PRESENT,
      args: [
        'run',
        `--controllers=${controllers.map((controller) => controller.name).join(',')}`,
        ...(guarded ? [`--webhook-cert-dir=${CERT_DIR}`] : []),
      ],
      ports: [
        { name: 'metrics', number: METRICS_PORT },
        { name: 'health', number: HEALTH_PORT },
        ...(guarded ? [{ name: 'webhook', number: WEBHOOK_PORT }] : []),
      ],
      liveness: probe('/healthz'),
      readiness: probe('/readyz'),
      resources: { cpu: { request: kplus.Cpu.millis(100) }, memory: { request: Size.mebibytes(256) } },
      securityContext: { user: NON_ROOT, group: NON_ROOT },
    });
    const mounts = [
      ...controllers.flatMap((controller) => controller.mounts),
      ...(guarded ? [{ secret: `${name}-webhook-tls`, path: CERT_DIR }] : []),
    ];
    for (const [path, secret] of new Map(mounts.map((mount) => [mount.path, mount.secret]))) {
      const source = kplus.Secret.fromSecretName(this, `secret-${secret}`, secret);
      container.mount(path, kplus.Volume.fromSecret(this, `volume-${secret}`, source, { name: secret }), {
        readOnly: true,
      });
    }
    if (guarded) new Webhooks(this, 'webhooks', installation, deployment);
  }
}
