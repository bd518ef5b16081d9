// The two controllers, as processes under one ServiceAccount.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PACKAGE_ROOT } from '../../dist/lib/src/project/loadProject.js';
import { cpuMsOf } from './cpu.js';

const PEER = join(PACKAGE_ROOT, 'dist', 'bench', 'peer');

export function buildPeer() {
  execFileSync('go', ['build', '-o', PEER, '.'], { cwd: join(PACKAGE_ROOT, 'bench', 'peer'), stdio: 'inherit' });
}

function argvOf(name, site) {
  if (name === 'peer')
    return [PEER, ...['kubeconfig', 'health-probe-bind-address'].map((flag) => `--${flag}=${site.flag(flag)}`)];
  // Of the settings of `interlock dev`, only the one that leads to the simulator stays.
  const shipped = site.cluster.info.run.filter((word) => !word.startsWith('--set='));
  return [...shipped, `--set=volume-ownership.vsphereConfig=${site.configFile}`];
}

/** Runs `work` while the contender is up, ready and through with what it found at its start. */
export async function withContender(name, site, work) {
  const [command, ...args] = argvOf(name, site);
  const logFile = join(dirname(site.cluster.controllerLog), `${name}.log`);
  const [log, began] = [openSync(logFile, 'w'), performance.now()];
  const child = spawn(command, args, {
    stdio: ['ignore', log, log],
    env: { ...process.env, VCENTER: JSON.stringify(site.account) },
  });
  closeSync(log);
  const ended = once(child, 'exit');
  const isReady = () =>
    fetch(`${site.cluster.info.health}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  const quiet = async () => {
    for (let before = -Infinity; cpuMsOf(child.pid) - before > 10; await sleep(300)) before = cpuMsOf(child.pid);
  };
  try {
    while (!(await isReady())) {
      if (child.exitCode !== null || child.signalCode)
        throw new Error(`${name} ended:\n${readFileSync(logFile, 'utf8').slice(-2000)}`);
      await sleep(20);
    }
    const readySeconds = (performance.now() - began) / 1000;
    await quiet();
    const megabytes = () =>
      Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) * 1024e-6;
    return await work({ readySeconds, megabytes, quiet });
  } finally {
    child.kill('SIGKILL');
    await ended;
  }
}
