import { execFileSync, spawnSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  rmdirSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { eventually } from '../support/cluster.js';
import { start } from '../support/interlock.js';

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'interlock', 'bookworm');
const CGROUPS = /^\S+ (\S+) cgroup2 rw/m.exec(readFileSync('/proc/mounts', 'utf8'))?.[1];
/** A slot may write the kernel's settings, and the kernel is this machine's. */
const MASKED = ['sysctl', 'binfmt', 'modules-load', 'pstore', 'random-seed'].map((name) => `systemd-${name}.service`);

/** Why this machine cannot nest a host, if it cannot. */
export function whyNoNesting() {
  if (process.getuid() !== 0) return 'it needs root';
  const missing = ['debootstrap', 'systemd-nspawn', 'nsenter'].find((tool) => spawnSync(tool, ['--version']).error);
  if (missing) return `it needs ${missing}`;
  if (spawnSync('unshare', ['--pid', '--fork', '--mount', '--net', '--cgroup', 'true']).status !== 0)
    return 'it needs to make namespaces';
  return CGROUPS ? undefined : 'it needs a cgroup2 mount that it can write';
}

/** Copies a small Debian with systemd to this folder. */
export function makeRoot(folder: string) {
  if (!existsSync(CACHE)) {
    rmSync(`${CACHE}.new`, { recursive: true, force: true });
    mkdirSync(`${CACHE}.new`, { recursive: true });
    execFileSync('debootstrap', [
      '--variant=minbase',
      '--include=systemd,systemd-container,dbus',
      'bookworm',
      `${CACHE}.new`,
    ]);
    rmSync(`${CACHE}.new/var/cache/apt`, { recursive: true });
    renameSync(`${CACHE}.new`, CACHE);
  }
  execFileSync('cp', ['-a', CACHE, folder]);
  for (const unit of MASKED) symlinkSync('/dev/null', join(folder, 'etc/systemd/system', unit));
}

export function put(root: string, path: string, content: string, mode = 0o644) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), content, { mode });
}

function removeCgroup(path: string) {
  for (const child of readdirSync(path, { withFileTypes: true }))
    if (child.isDirectory()) removeCgroup(join(path, child.name));
  rmdirSync(path);
}

/** A real systemd in a container of its own, with no network, for a machine whose init may be something else. */
export class NestedHost {
  readonly #cgroup: string;
  #process: ReturnType<typeof start>;
  #init: string;

  constructor(readonly root: string) {
    this.#cgroup = join(CGROUPS, basename(dirname(root)));
  }

  async boot(flags: string[]) {
    mkdirSync(this.#cgroup);
    const inside = 'mount -t cgroup2 none /sys/fs/cgroup && mount -t tmpfs none /run && exec systemd-nspawn "$@"';
    const outside =
      'echo $$ > "$0/cgroup.procs" && exec unshare --pid --fork --kill-child --mount-proc --net --cgroup sh -c "$@"';
    const nspawn = [
      '-b',
      '--register=no',
      '--keep-unit',
      '--capability=all',
      '--console=passive',
      `--directory=${this.root}`,
    ];
    this.#process = start(['sh', '-c', outside, this.#cgroup, inside, 'sh', ...nspawn, ...flags]);
    await eventually(async () => {
      if (this.#process.child.exitCode !== null) throw new Error(this.#process.seen.stderr);
      this.#init = readFileSync(join(this.#cgroup, 'payload/init.scope/cgroup.procs'), 'utf8').trim();
      await this.run('systemctl', 'start', 'dbus.service');
    });
  }

  async run(...argv: string[]) {
    const { status, stdout, stderr } = await start([
      'nsenter',
      `--target=${this.#init}`,
      '--all',
      '--root',
      '--wd',
      ...argv,
    ]).ended;
    if (status !== 0) throw new Error(`${argv.join(' ')}: ${stderr}${stdout}`);
    return stdout.trim();
  }

  /** The end of the first process of a PID namespace is the end of them all. */
  async stop() {
    this.#process?.child.kill('SIGKILL');
    await this.#process?.ended;
    if (existsSync(this.#cgroup)) await eventually(() => removeCgroup(this.#cgroup));
  }
}
