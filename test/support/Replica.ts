import { freePort } from '../../src/dev/freePort.js';
import { eventually } from './cluster.js';
import { start } from './interlock.js';

export const SHORT_LEASE = [
  '--leader-elect',
  '--leader-elect-lease-duration=4s',
  '--leader-elect-renew-deadline=3s',
  '--leader-elect-retry-period=500ms',
];

/** One of several controller processes, with ports of its own. */
export class Replica {
  process: ReturnType<typeof start>;

  constructor(
    readonly argv: string[],
    readonly ports: Record<'webhook' | 'metrics' | 'health-probe', number>,
  ) {}

  /** Given a webhook address, it is the replica that the API server calls. */
  static async create(argv: string[], webhookAddress?: string) {
    const ports = {
      webhook: webhookAddress ? Number(webhookAddress.split(':')[1]) : await freePort(),
      metrics: await freePort(),
      'health-probe': await freePort(),
    };
    return new Replica(
      [...argv, ...Object.entries(ports).map(([name, port]) => `--${name}-bind-address=127.0.0.1:${port}`)],
      ports,
    ).launch();
  }

  launch() {
    this.process = start(this.argv);
    return this;
  }

  get logs() {
    return this.process.seen.stderr;
  }

  get alive() {
    return this.process.child.exitCode === null && this.process.child.signalCode === null;
  }

  signal(signal: NodeJS.Signals) {
    this.process.child.kill(signal);
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL') {
    this.signal(signal);
    return this.process.ended;
  }

  async ready() {
    await eventually(async () => {
      if (!(await fetch(`http://127.0.0.1:${this.ports['health-probe']}/readyz`)).ok)
        throw new Error(`not ready:\n${this.logs}`);
    });
    return this;
  }

  async metrics() {
    return (await fetch(`http://127.0.0.1:${this.ports.metrics}/metrics`)).text();
  }

  async leads() {
    return (await this.metrics()).includes('leader_election_master_status{name="interlock"} 1');
  }
}
