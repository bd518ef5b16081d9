import { existsSync, mkdirSync, openSync, readFileSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { eventually } from '../support/cluster.js';
import { start } from '../support/interlock.js';

export const NODE_ADDRESS = '10.99.0.1';

/** In each hierarchy, a group below ours, so that whatever limits this process limits the node too. */
function makeCgroups() {
  const lines = readFileSync('/proc/self/cgroup', 'utf8').trim().split('\n');
  return lines.flatMap((line) => {
    const [, controllers, path] = line.split(':');
    const parent = join('/sys/fs/cgroup', controllers.replace('name=', '') || 'unified', path);
    if (!existsSync(parent)) return [];
    // A run that was killed leaves its groups behind, empty.
    for (const name of readdirSync(parent)) {
      const [, pid] = /^interlock-node-(\d+)$/.exec(name) ?? [];
      if (pid && !existsSync(`/proc/${pid}`)) removeCgroup(join(parent, name));
    }
    const group = join(parent, `interlock-node-${process.pid}`);
    mkdirSync(group);
    // A new cpuset has no CPU and no memory.
    for (const file of controllers === 'cpuset' ? ['cpuset.cpus', 'cpuset.mems'] : [])
      writeFileSync(join(group, file), readFileSync(join(parent, file)));
    return [group];
  });
}

function removeCgroup(group: string) {
  for (const entry of existsSync(group) ? readdirSync(group, { withFileTypes: true }) : [])
    if (entry.isDirectory()) removeCgroup(join(group, entry.name));
  if (existsSync(group)) rmdirSync(group);
}

/** Network, mount, PID, UTS, IPC and cgroup namespaces with no route out. They end with this process at the latest. */
export class Namespaces {
  #cgroups: string[] = [];
  #unshare: ReturnType<typeof start>;
  #initPid: string;

  /** `env` is all of the environment that a program inside gets. */
  constructor(
    readonly dir: string,
    readonly env: Record<string, string>,
  ) {}

  async start() {
    mkdirSync(join(this.dir, 'logs'), { recursive: true });
    this.#cgroups = makeCgroups();
    const unshare = 'unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc'.split(' ');
    const init = [join(PACKAGE_ROOT, 'test/node/init.sh'), this.dir, NODE_ADDRESS];
    this.#unshare = start(this.#inCgroups([...unshare, '--propagation=private', ...init]), { env: this.env });
    const { seen, child } = this.#unshare;
    await eventually(() => {
      if (seen.stdout !== 'ready\n') throw new Error(`the namespaces are not set up: ${seen.stderr}`);
    });
    this.#initPid = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').trim();
  }

  /** Runs a program inside, to its end. */
  run(argv: string[], { cwd = this.dir, env = {}, input = '' } = {}) {
    const { child, ended } = start(this.#inside(argv, cwd), { env: { ...this.env, ...env } });
    child.stdin.on('error', () => undefined).end(input);
    return ended;
  }

  /** Gives the output of a program that must succeed. */
  async output(argv: string[], options = {}) {
    const { status, stdout, stderr } = await this.run(argv, options);
    if (status !== 0) throw new Error(`${argv.join(' ')}: ${stdout}${stderr}`);
    return stdout.trim();
  }

  /** Starts a program that runs until the namespaces end. Its output goes to `logs/NAME.log`. */
  daemon(name: string, ...argv: string[]) {
    const log = openSync(join(this.dir, 'logs', `${name}.log`), 'a');
    const [command, ...args] = this.#inside(argv, this.dir);
    spawn(command, args, { env: this.env, stdio: ['ignore', log, log] }).unref();
  }

  async stop() {
    this.#unshare?.child.stdin.end();
    await this.#unshare?.ended;
    // A group can be removed only once its last process has gone.
    await eventually(() => this.#cgroups.forEach(removeCgroup));
  }

  #inCgroups(argv: string[]) {
    const join = this.#cgroups.map((group) => `echo $$ > '${group}/cgroup.procs'`);
    return ['/bin/sh', '-ec', [...join, 'exec "$@"'].join('\n'), 'sh', ...argv];
  }

  #inside(argv: string[], cwd: string) {
    if (!this.#initPid) throw new Error('the namespaces have not started');
    const kinds = ['--net', '--mount', '--pid', '--uts', '--ipc', '--cgroup'];
    return this.#inCgroups(['nsenter', `--target=${this.#initPid}`, ...kinds, 'env', `--chdir=${cwd}`, ...argv]);
  }
}
