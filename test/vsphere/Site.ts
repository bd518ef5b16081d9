import { afterEach, beforeEach } from '@jest/globals';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import startPlacement from '../../src/controllers/storage-placement/index.js';
import startOwnership from '../../src/controllers/volume-ownership/index.js';
import { issueCertificate } from '../../src/runtime/webhook/issueCertificate.js';
import { Catalog } from '../../src/vsphere/Catalog.js';
import { Session } from '../../src/vsphere/Session.js';
import { startSimulator } from '../../src/vsphere/simulator/startSimulator.js';
import { scratchFolder } from '../support/cluster.js';

export const SUPERVISOR_KEY = 'vsphere-cloud-provider.conf';
const { signal } = new AbortController();

/** A simulator, a folder that stands for the mounted Secret, and the real code of both vSphere controllers. */
class Site {
  readonly names = { pv: { name: 'pv' }, claim: { name: 'claim', namespace: 'ns' } };
  readonly password = String.raw`a\n"b<c(d;e#&\ `;
  user: string;
  scratch: ReturnType<typeof scratchFolder>;
  simulator: Awaited<ReturnType<typeof startSimulator>>;
  cert: string;
  warnings: string[];
  cleanUps = [];

  async open() {
    // Failed logins are remembered by user for as long as the process lives.
    this.user = `${randomUUID()}@vsphere.local`;
    this.scratch = scratchFolder();
    this.warnings = [];
    this.cleanUps.push(this.scratch.remove);
    const tls = await issueCertificate();
    this.cert = tls.cert;
    this.simulator = await this.addSimulator(tls);
  }

  async addSimulator(tls) {
    const simulator = await startSimulator({ user: this.user, password: this.password, ...tls });
    this.cleanUps.push(simulator.close);
    return simulator;
  }

  path(name: string) {
    return join(this.scratch.path, name);
  }

  /** Writes the config, with these keys in `[Global]`. */
  write(keys: object, name = 'csi-vsphere.conf', vCenters: object = { '127.0.0.1': this.simulator.port }) {
    const all = { 'cluster-id': 'c', user: this.user, password: this.password, 'insecure-flag': 'true', ...keys };
    const lines = Object.entries(all).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    const sections = Object.entries(vCenters).map(([host, port]) => `[VirtualCenter "${host}"]\nport = "${port}"`);
    writeFileSync(this.path(name), ['[Global]', ...lines, ...sections].join('\n'));
  }

  start() {
    const settings = {
      vsphereConfig: this.path('csi-vsphere.conf'),
      unregisterWith: 'auto',
      targetVolumeType: 'LEGACY_DISK',
    };
    const log = { info: () => undefined, warn: (fields) => this.warnings.push(fields.warning ?? fields.error) };
    const [ownership, placement] = [startOwnership({ settings, log }), startPlacement({ settings, log })];
    this.cleanUps.push(ownership.stop, placement.stop);
    return {
      cns: ownership.effects.cns,
      disks: placement.effects.disks,
      diagnose: () => ownership.diagnose({ signal }),
      diagnoseDrains: () => placement.diagnose({ signal }),
    };
  }

  /** Makes a volume, as the driver would. */
  provision(clusterID = 'c') {
    const { user, password } = this;
    const session = new Session({ host: '127.0.0.1', port: this.simulator.port, user, password, insecure: true });
    const backing = { form: 'new', datastore: { type: 'Datastore', value: 'd' }, capacityInMb: 1 };
    const spec = { backing, cluster: { id: clusterID, flavor: 'WORKLOAD' }, ...this.names };
    return new Catalog(session).create(spec, signal).finally(() => session.close());
  }

  async tell(method: string, path: string, body?: object, { url } = this.simulator) {
    return (await fetch(url + path, { method, body: JSON.stringify(body) })).json();
  }
}

export function useSite() {
  const site = new Site();
  beforeEach(() => site.open());
  afterEach(async () => {
    for (const cleanUp of site.cleanUps.splice(0).reverse()) await cleanUp();
  });
  return site;
}
