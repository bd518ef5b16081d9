import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECRETS } from '../../src/runtime/webhook/certificates.js';
import { type Cluster, eventually } from '../support/cluster.js';
import { Replica, SHORT_LEASE } from '../support/Replica.js';
import { Wire } from './Wire.js';

const ACCOUNTS = { apiVersion: 'v1', kind: 'ServiceAccount', plural: 'serviceaccounts', namespaced: true };
const HOME = 'interlock-system';
// A paused leader's call lands when it wakes, which is before its successor has waited out the Lease and the settle time.
const PAUSE_MS = 6000;
const SETTINGS = ['settleTime=5s', 'callDeadline=20s', 'sweepInterval=10s'].map(
  (setting) => `--set=volume-ownership.${setting}`,
);

/** Two replicas, started again whenever they end as a kubelet would, and the ways to hurt them. */
export class Havoc {
  readonly replicas: Replica[] = [];
  restarts = 0;
  readonly #wires: Wire[] = [];
  #tokens = 0;
  #endedLogs = '';
  #supervisor;

  constructor(readonly cluster: Cluster) {}

  get logs() {
    return this.#endedLogs + this.replicas.map(({ logs }) => logs).join('');
  }

  async start() {
    const { dev, dir, flag } = this.cluster;
    await this.#issueToken();
    for (const index of [0, 1]) {
      const config = JSON.parse(readFileSync(flag('--kubeconfig='), 'utf8'));
      this.#wires.push(await new Wire(Number(new URL(dev.cluster.url).port)).start());
      config.clusters[0].cluster.server = `https://127.0.0.1:${this.#wires[index].port}`;
      config.users[0].user = { 'auth-provider': { name: 'tokenFile', config: { tokenFile: join(dir, 'token') } } };
      writeFileSync(join(dir, `replica-${index}`), JSON.stringify(config));
      this.replicas.push(
        await Replica.create([
          ...dev.info.run,
          `--kubeconfig=${join(dir, `replica-${index}`)}`,
          ...SHORT_LEASE,
          ...SETTINGS,
        ]),
      );
    }
    this.#supervisor = setInterval(() => {
      for (const replica of this.replicas.filter(({ alive }) => !alive)) {
        this.#endedLogs += replica.logs;
        this.restarts += 1;
        replica.launch();
      }
    }, 500);
  }

  readonly faults: Record<string, () => Promise<unknown>> = {
    'kill the leader': async () => (await this.#leader()).signal('SIGKILL'),
    'stop the leader': async () => (await this.#leader()).signal('SIGTERM'),
    'pause the leader': async () => {
      const leader = await this.#leader();
      leader.signal('SIGSTOP');
      await sleep(PAUSE_MS);
      leader.signal('SIGCONT');
    },
    'restart the API server': async () => {
      await this.cluster.dev.cluster.stopApiServer();
      await this.cluster.dev.cluster.startApiServer();
    },
    'compact etcd': async () => {
      const etcd = async (call: string, body: object) =>
        (
          await fetch(`${this.cluster.dev.cluster.etcdUrl}/v3/kv/${call}`, {
            method: 'POST',
            body: JSON.stringify(body),
          })
        ).json();
      const { header, error } = await etcd('compaction', {
        revision: (await etcd('put', { key: btoa('soak') })).header.revision,
      });
      if (!header) throw new Error(`etcd did not compact: ${error}`);
    },
    "stall the leader's connection": async () => this.#wires[this.replicas.indexOf(await this.#leader())].stall(),
    "stall the follower's connection": async () => this.#wires[1 - this.replicas.indexOf(await this.#leader())].stall(),
    'rotate the token': async () => {
      await this.#issueToken();
      await this.cluster.client.delete(SECRETS, { namespace: HOME, name: `token-${this.#tokens - 1}` });
    },
    'expire the vCenter session': () => this.#tellSimulator('PATCH', '/server', { expireSessions: 'fault' }),
    'lose CNS replies': async () => {
      await this.#leader();
      for (const method of ['CnsUnregisterVolumeEx', 'CnsCreateVolume', 'CnsAcknowledgeUnregister']) {
        await this.#tellSimulator('POST', '/faults', { method, times: 3, loseReply: true, delayMs: 2000 });
      }
    },
  };

  async stop() {
    clearInterval(this.#supervisor);
    await Promise.all(this.replicas.map((replica) => replica.stop()));
    for (const wire of this.#wires) wire.stop();
  }

  async #tellSimulator(method: string, path: string, body: object) {
    const { ok } = await fetch(this.cluster.dev.info.simulator + path, { method, body: JSON.stringify(body) });
    if (!ok) throw new Error(`the simulator refused ${path}`);
  }

  async #leader() {
    let leader: Replica;
    await eventually(async () => {
      const leads = await Promise.all(this.replicas.map((replica) => replica.leads().catch(() => false)));
      leader = this.replicas[leads.indexOf(true)];
      if (!leader?.logs.includes('"leading"')) throw new Error('no replica leads');
    }, 120_000);
    // Long enough for it to be in the middle of something.
    await sleep(1000);
    return leader;
  }

  /** Bound to a Secret, so that deleting the Secret revokes it. */
  async #issueToken() {
    const { client, dir } = this.cluster;
    const { metadata } = await client.create(SECRETS, {
      metadata: { namespace: HOME, name: `token-${(this.#tokens += 1)}` },
    });
    const spec = { boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name: metadata.name, uid: metadata.uid } };
    const { status } = await client.create(
      ACCOUNTS,
      { metadata: { namespace: HOME, name: 'interlock' }, spec },
      { subresource: 'token' },
    );
    writeFileSync(join(dir, 'token.new'), status.token);
    renameSync(join(dir, 'token.new'), join(dir, 'token'));
  }
}
