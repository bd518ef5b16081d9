import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Cluster, eventually, startCluster } from '../support/cluster.js';
import { type Exchange, Interceptor } from '../support/Interceptor.js';
import { CLAIM_FINALIZER, FINALIZER, Volume, isGreen } from './Volume.js';

const SETTINGS = ['settleTime=1s', 'sweepInterval=1s', 'callDeadline=20s'];

/**
 * The shipped controller as a process, under its generated RBAC, with an Interceptor on its way to the real API server
 * and another on its way to the CNS simulator. The first two invariants are checked at every call and write.
 */
export class Rig {
  cluster: Cluster;
  cns: Interceptor;
  password: string;
  readonly violations: string[] = [];
  readonly volumes = new Map<string, Volume>();
  config: string;
  #flags: string[] | undefined;

  get api() {
    return this.cluster.api;
  }

  get client() {
    return this.cluster.client;
  }

  async start() {
    this.cluster = await startCluster(undefined, ['volume-ownership']);
    const original = this.cluster.flag('--set=volume-ownership.vsphereConfig=');
    const { cert, key, password } = JSON.parse(readFileSync(join(dirname(original), 'simulator.json'), 'utf8'));
    const config = readFileSync(original, 'utf8');
    this.password = password;
    this.cns = await new Interceptor(
      { port: Number(/port = "(\d+)"/.exec(config)[1]), ca: cert },
      { cert, key },
    ).start();
    this.config = join(this.cluster.dir, 'intercepted.conf');
    writeFileSync(this.config, config.replace(/port = "\d+"/, `port = ${this.cns.port}`));
    this.cns.onRequest = (exchange) => this.#checkCall(exchange);
    this.api.onReply = (exchange) => this.#checkWrite(exchange);
    await this.run();
  }

  /** Starts the controller. A word that is not a flag is a setting. */
  async run(...words: string[]) {
    this.#flags = words;
    return this.cluster.dev.startController(this.flags(...words));
  }

  flags(...words: string[]) {
    const all = [
      `--kubeconfig=${this.cluster.kubeconfig}`,
      '--workers=100',
      ...SETTINGS,
      `vsphereConfig=${this.config}`,
      ...words,
    ];
    return all.map((word) => (word.startsWith('--') ? word : `--set=volume-ownership.${word}`));
  }

  async kill() {
    this.#flags = undefined;
    await this.cluster.dev.stopController('SIGKILL');
  }

  async restart(...words: string[]) {
    await this.kill();
    return this.run(...words);
  }

  async reset() {
    this.api.reset();
    this.cns.reset();
    await this.simulator('DELETE', '/faults');
    if (this.#flags?.length !== 0) await this.restart();
  }

  async simulator(method: string, path: string, body?: object) {
    const response = await fetch(this.cluster.dev.info.simulator + path, {
      method,
      body: body && JSON.stringify(body),
    });
    if (response.status === 400) throw new Error(await response.text());
    return response.ok ? response.json() : undefined;
  }

  /** A bound claim, before anything is asked of the controller. */
  async provision(spec = {}, metadata = {}) {
    const volume = await Volume.provision(this, spec, metadata);
    this.volumes.set(volume.id, volume);
    return volume;
  }

  async withCsi(spec = {}, metadata = {}) {
    const volume = await this.provision(spec, metadata);
    await volume.restsWithCsi();
    return volume;
  }

  async withVm(spec = {}, metadata = {}) {
    const volume = await this.withCsi(spec, metadata);
    await volume.attach('vm-1');
    await volume.restsWithVm();
    return volume;
  }

  /** Resolves once the controller has handled a change made after this call, and both sweeps have been round twice. */
  async quiesce() {
    const sweeps = () => this.cns.exchanges.filter(({ body }) => body.includes('CnsQueryPendingUnregisters')).length;
    const before = sweeps();
    await eventually(() => expect(sweeps()).toBeGreaterThanOrEqual(before + 2));
  }

  #volumeIn(text: string) {
    return [...this.volumes.values()].find(({ id, exempt }) => !exempt && text.includes(id));
  }

  async #checkCall({ body }: Exchange) {
    const method = /<(CnsUnregisterVolume(?:Ex)?|CnsDeleteVolume|CnsCreateVolume) /.exec(body)?.[1];
    const volume = method && this.#volumeIn(body);
    if (!volume) return;
    const [info, claim] = [await volume.info(), await volume.claim()];
    const broken = (what: string) => this.violations.push(`${method} of ${volume.id} ${what}`);
    if (body.includes('<deleteDisk>true')) broken('would delete the disk');
    if (!info?.metadata.finalizers?.includes(FINALIZER)) broken('without the finalizer');
    if (method === 'CnsCreateVolume') return void (info && isGreen(info) && broken('while green'));
    if (!info?.spec.diskPath) broken('with no path stored');
    if (!claim?.metadata.finalizers?.includes(CLAIM_FINALIZER)) broken("without the claim's finalizer");
  }

  async #checkWrite({ method, path, body, status, reply }: Exchange) {
    const volume = method === 'PATCH' && status === 200 && path.includes('/csivolumeinfos') && this.#volumeIn(path);
    if (!volume) return;
    const [info, disk] = [JSON.parse(reply), await volume.disk()];
    const held = info.metadata.finalizers?.includes(FINALIZER);
    const broken = (what: string) => this.violations.push(`${body} on ${volume.id} ${what}`);
    if (body.includes('"vms"')) broken('writes spec.vms');
    if (!JSON.parse(body).metadata?.resourceVersion) broken('is unconditional');
    if (path.includes('/status') && isGreen(info) && (disk.inCatalog || !held || !info.spec.diskPath))
      broken('is a false green');
    if (body.includes('"finalizers"') && !held && !disk.inCatalog)
      broken('drops the finalizer with the disk outside CNS');
  }
}

export function useRig() {
  const rig = new Rig();
  beforeAll(() => rig.start());
  afterEach(async () => {
    await rig.reset();
    expect(rig.violations.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    rig.cns?.reset();
    await rig.cluster?.stop();
    rig.cns?.stop();
  });
  return rig;
}
