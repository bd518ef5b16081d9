import { readFileSync, readdirSync } from 'node:fs';

const MS_IN_A_TICK = 10;
/** By a part of the command line. The benchmark's own process is the load, and the floor's client too. */
const PROGRAMS = {
  'kube-apiserver': /^\S*\/kube-apiserver\0/,
  etcd: /^\S*\/etcd\0/,
  simulator: /simulator\/main\.js/,
  controller: /interlock\.js\0run\0|\/bench\/peer\0/,
};
export const SPENDERS = ['kube-apiserver', 'etcd', 'load', 'simulator', 'controller'];

function statOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ').map(Number);
  return { parent: fields[1], ms: (fields[11] + fields[12]) * MS_IN_A_TICK };
}

export const cpuMsOf = (pid) => statOf(pid).ms;

function spentSoFar() {
  const spent = { load: cpuMsOf('self'), controller: 0 };
  for (const pid of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      const { parent, ms } = statOf(pid);
      const command = parent === process.pid ? readFileSync(`/proc/${pid}/cmdline`, 'utf8') : '';
      for (const [name, pattern] of Object.entries(PROGRAMS)) if (pattern.test(command)) spent[name] = ms;
    } catch (error) {
      if (error.code !== 'ENOENT' && error.code !== 'ESRCH') throw error;
    }
  }
  const missing = SPENDERS.find((name) => spent[name] === undefined);
  if (missing) throw new Error(`found no process of ${missing}`);
  return spent;
}

/** Runs `work`, which makes so many cycles. Gives the cycles a second, and each program's milliseconds of CPU for one. */
export async function profile(cycles, work) {
  const before = spentSoFar();
  const { perSecond } = await work();
  const after = spentSoFar();
  return { perSecond, ...Object.fromEntries(SPENDERS.map((name) => [name, (after[name] - before[name]) / cycles])) };
}
