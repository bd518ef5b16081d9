// The text of the files that make a root filesystem a node.
import { type NodeSpec, parseTaint } from './configuration.js';

const FOLDER = '/etc/kubernetes';
const BINARIES = '/usr/local/bin';

export function binaryPathOf(name: string): string {
  return `${BINARIES}/${name}`;
}

/** A node needs the host's network, devices and kernel settings, so the container confines little. */
export function nspawnSettings(hasKernelLog: boolean): string {
  return `[Exec]
Capability=all
PrivateUsers=no
SystemCallFilter=@keyring bpf perf_event_open

[Files]
BindReadOnly=/lib/modules
${hasKernelLog ? 'Bind=/dev/kmsg\n' : ''}
[Network]
VirtualEthernet=no
`;
}

export const CONTAINER_DROP_IN: string = `[Service]
Environment=SYSTEMD_NSPAWN_API_VFS_WRITABLE=yes
DevicePolicy=auto
DeviceAllow=
`;

/** Written only if the image has none. Without a machine-id, systemd would wait at a first-boot prompt. */
export const DEFAULT_FILES: Readonly<Record<string, string>> = {
  '/etc/machine-id': '',
  '/etc/containerd/config.toml': `version = 2

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }
`,
};

function kubeletUnit(nodeName: string, labels: NodeSpec['labels']): string {
  const flags = [
    `--config=${FOLDER}/kubelet.json`,
    `--bootstrap-kubeconfig=${FOLDER}/bootstrap.kubeconfig`,
    '--kubeconfig=/var/lib/kubelet/kubeconfig',
    `--hostname-override=${nodeName}`,
    ...Object.entries(labels).map(([key, value]) => `--node-labels=${key}=${value}`),
  ];
  return `[Unit]
Description=Kubelet
After=containerd.service
StartLimitIntervalSec=0

[Service]
ExecStart=${binaryPathOf('kubelet')} ${flags.join(' ')}
Restart=always
RestartSec=10

[Install]
WantedBy=multi-user.target
`;
}

/** By path. The spec must have passed `checkSpec`. */
export function kubeletFiles(nodeName: string, { cluster, dns, labels, taints }: NodeSpec): Record<string, string> {
  const authority = `${FOLDER}/pki/ca.crt`;
  const settings = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    authentication: { x509: { clientCAFile: authority } },
    cgroupDriver: 'systemd',
    clusterDNS: [dns],
    clusterDomain: 'cluster.local',
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    registerWithTaints: taints.map(parseTaint),
    rotateCertificates: true,
  };
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'cluster', cluster: { server: cluster.server, 'certificate-authority': authority } }],
    users: [{ name: 'bootstrap', user: { token: cluster.token } }],
    contexts: [{ name: 'bootstrap', context: { cluster: 'cluster', user: 'bootstrap' } }],
    'current-context': 'bootstrap',
  };
  return {
    [authority]: cluster.ca,
    [`${FOLDER}/kubelet.json`]: JSON.stringify(settings, null, 2),
    [`${FOLDER}/bootstrap.kubeconfig`]: JSON.stringify(kubeconfig, null, 2),
    '/etc/systemd/system/kubelet.service': kubeletUnit(nodeName, labels),
  };
}
