// How long it takes a follower to lead, with the default Lease times, after the leader is stopped or killed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DevCluster } from '../dist/lib/src/dev/DevCluster.js';
import { waitFor } from '../dist/lib/src/dev/waitFor.js';
import { PACKAGE_ROOT as root, loadProject } from '../dist/lib/src/project/loadProject.js';

const ROUNDS = 3;
const dir = mkdtempSync(join(tmpdir(), 'interlock-bench-'));
const project = loadProject(root);
const cluster = new DevCluster({
  root,
  project,
  controllers: [...project.controllers.values()],
  dir,
  say: console.error,
});
const children = [];

async function startReplica() {
  const [command, ...args] = cluster.info.run;
  const off = ['webhook', 'metrics', 'health-probe'].map((server) => `--${server}-bind-address=0`);
  const child = spawn(command, [...args, '--leader-elect', ...off]);
  let log = '';
  children.push(child);
  child.stderr.on('data', (chunk) => (log += chunk));
  const logs = (message) => waitFor(message, () => log.includes(`"msg":"${message}"`));
  await logs('ready');
  return { child, leads: () => logs('leading') };
}

try {
  await cluster.start();
  let leader = await startReplica();
  await leader.leads();
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const seconds = [];
    for (let round = 0; round < ROUNDS; round += 1) {
      const follower = await startReplica();
      // Each round stops the leader at another point between two renewals.
      await sleep((2000 * round) / ROUNDS);
      const began = performance.now();
      leader.child.kill(signal);
      await Promise.all([follower.leads(), once(leader.child, 'exit')]);
      seconds.push(((performance.now() - began) / 1000).toFixed(1));
      leader = follower;
    }
    console.log(`${signal}: ${seconds.join(', ')} s`);
  }
} finally {
  for (const child of children) child.kill('SIGKILL');
  await cluster.stop();
  rmSync(dir, { recursive: true });
}
