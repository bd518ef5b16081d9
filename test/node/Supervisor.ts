import { expect } from '@jest/globals';
import { join } from 'node:path';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { eventually } from '../support/cluster.js';
import { DRIVER, FINALIZER, NAMESPACE, SIZE } from '../volume-ownership/Volume.js';
import { NODE_ADDRESS } from './Namespaces.js';
import type { OneNodeCluster } from './OneNodeCluster.js';

const VCENTER = ['node', join(PACKAGE_ROOT, 'test/node/vcenter.js')];
const ROLE = 'node-role.kubernetes.io/control-plane';
// Not vmca.pem, which would be trusted whatever ca-file says.
const CA_FILE = '/etc/vmware/wcp/tls/vcenter.pem';
const USER = 'workload_storage_management-1@vsphere.local';
export const PASSWORD = 'k\\7"<(x;Zq';
export const CLUSTER_ID = 'vSphereSupervisorID-4f1d';

const CONFIG = `[Global]
insecure-flag = "false"
ca-file = "${CA_FILE}"
cluster-id = "domain-c9"
supervisor-id = "4f1d"
cnsregistervolumes-cleanup-intervalinmin = 720
cluster-distribution = "SupervisorCluster"
[VirtualCenter "${NODE_ADDRESS}"]
user = "${USER}"
password = ${JSON.stringify(PASSWORD)}
datacenters = "datacenter-1"
port = "443"
targetvSANFileShareClusters = ""
`;

/** Makes the node look like a Supervisor's, and plays its vCenter, CSI driver and vm-operator. */
export class Supervisor {
  configFile: string;

  constructor(readonly cluster: OneNodeCluster) {}

  async start() {
    const { cluster } = this;
    const { host, kubectl } = cluster;
    const { cert, key } = await issueCertificate([NODE_ADDRESS]);
    const options = { address: NODE_ADDRESS, user: USER, password: PASSWORD, cert, key };
    host.daemon('vcenter', ...VCENTER, 'serve', cluster.write('vcenter.json', options));
    await host.output(['install', '-D', '--mode=644', cluster.write('vcenter.pem', cert), CA_FILE]);
    this.configFile = cluster.write('vsphere-cloud-provider.conf', CONFIG);
    await kubectl('create', 'namespace', NAMESPACE);
    await kubectl(
      '-n',
      NAMESPACE,
      'create',
      'secret',
      'generic',
      'vsphere-config-secret',
      `--from-file=${this.configFile}`,
    );
    await kubectl('label', 'node', 'node', `${ROLE}=`);
    await kubectl('taint', 'node', 'node', `${ROLE}:NoSchedule`);
    const occupy =
      'for (const port of [8080, 8081, 9443, 9808, 2112, 2113]) require("net").createServer().listen(port)';
    host.daemon('other-programs', 'node', '-e', occupy);
    await this.#activateCapability();
    await eventually(() => this.simulator('/server'));
  }

  /** Its control API. */
  async simulator(path: string, post?: object) {
    const request = JSON.stringify([
      `http://127.0.0.1:8989${path}`,
      post && { method: 'POST', body: JSON.stringify(post) },
    ]);
    const script = `fetch(...${request}.filter(Boolean)).then((reply) => reply.text()).then(console.log)`;
    return JSON.parse(await this.cluster.host.output(['node', '-e', script]));
  }

  /** Calls CnsCreateVolume, and gives the volume's ID. */
  createVolume(name: string, spec: object) {
    const all = { pv: { name }, claim: { name, namespace: 'default' }, ...spec };
    return this.cluster.host.output([...VCENTER, 'create', this.configFile, JSON.stringify(all)]);
  }

  /** A disk, and a bound claim of it. */
  async provision(name: string) {
    const id = await this.createVolume(name, {
      backing: { form: 'new', datastore: { type: 'Datastore', value: 'datastore-datastore1' }, capacityInMb: 1024 },
      cluster: { id: CLUSTER_ID, flavor: 'WORKLOAD' },
      storagePolicyID: 'gold',
    });
    const csi = { driver: DRIVER, volumeHandle: id };
    const annotations = { 'volume.kubernetes.io/storage-provisioner': DRIVER };
    await this.cluster.apply(
      {
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: { name },
        spec: { accessModes: SIZE.accessModes, capacity: { storage: '1Gi' }, csi },
      },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name, annotations },
        spec: { ...SIZE, volumeName: name },
      },
    );
    const cvi = `cns-volume-${id}`;
    const info = () => this.cluster.get('-n', NAMESPACE, 'cvi', cvi);
    const disk = () => this.simulator(`/volumes/${id}`);
    const setVms = (...vms: string[]) =>
      this.cluster.kubectl(
        '-n',
        NAMESPACE,
        'patch',
        'cvi',
        cvi,
        '--type=merge',
        '-p',
        JSON.stringify({ spec: { vms: vms.map((vmName) => ({ vmName })) } }),
      );
    const isWith = (ownership: 'CSIManaged' | 'VMManaged') =>
      eventually(async () => {
        const { metadata, status } = await info();
        expect(status).toMatchObject({
          ownership,
          phase: 'Succeeded',
          error: '',
          observedGeneration: metadata.generation,
        });
        expect(metadata.finalizers ?? []).toEqual(ownership === 'VMManaged' ? [FINALIZER] : []);
        expect(await disk()).toMatchObject({ inCatalog: ownership === 'CSIManaged', pending: false });
      }, 90_000);
    const tryDelete = () => this.cluster.kubectl('delete', 'pvc', name, '--dry-run=server', '--wait=false');
    await isWith('CSIManaged');
    return { id, name, cvi, info, disk, setVms, isWith, tryDelete };
  }

  async #activateCapability() {
    const [group, kind, plural] = ['iaas.vmware.com', 'Capabilities', 'capabilities'];
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await this.cluster.apply({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: 'Cluster',
        names: { kind, plural },
        versions: [{ name: 'v1alpha1', served: true, storage: true, schema }],
      },
    });
    const status = { supervisor: { supports_vm_owned_volumes: { activated: true } } };
    const metadata = { name: 'supervisor-capabilities' };
    await eventually(() => this.cluster.apply({ apiVersion: `${group}/v1alpha1`, kind, metadata, status }));
  }
}
