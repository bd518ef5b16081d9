import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { start } from './interlock.js';

export const CHROOT = '--isolation=chroot';

function writeBaseImage(folder: string) {
  const place = (from: string, to = from) => cpSync(realpathSync(from), join(folder, 'root', to), { recursive: true });
  const programs = { [process.execPath]: '/usr/local/bin/node', '/bin/sh': '/bin/sh', '/usr/bin/env': '/usr/bin/env' };
  for (const [program, to] of Object.entries(programs)) {
    place(program, to);
    for (const library of execFileSync('ldd', [program], { encoding: 'utf8' }).match(/\/\S+/g)) place(library);
  }
  place(
    dirname(dirname(realpathSync(execFileSync('which', ['npm'], { encoding: 'utf8' }).trim()))),
    '/usr/local/lib/npm',
  );
  writeFileSync(
    join(folder, 'root/usr/local/bin/npm'),
    '#!/bin/sh\nexec node /usr/local/lib/npm/bin/npm-cli.js "$@"\n',
    { mode: 0o755 },
  );
  mkdirSync(join(folder, 'root/tmp'));
  const roots = process.env.NODE_EXTRA_CA_CERTS;
  if (roots) place(roots, '/etc/ssl/extra.crt');
  const registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim();
  const env = `PATH=/usr/local/bin:/usr/bin:/bin HOME=/tmp npm_config_audit=false npm_config_registry=${registry}${roots ? ' NODE_EXTRA_CA_CERTS=/etc/ssl/extra.crt' : ''}`;
  writeFileSync(join(folder, 'Dockerfile'), `FROM scratch\nCOPY root /\nENV ${env}\n`);
}

/** buildah with a storage of its own. No registry is used: the base image is made from this machine's Node. */
export class Buildah {
  readonly argv: string[];
  readonly policy: string;
  /** For `build` and `from`. */
  readonly offline: string[];

  constructor(readonly dir: string) {
    this.argv = ['buildah', '--storage-driver=vfs', `--root=${dir}/storage`, `--runroot=${dir}/run`];
    this.policy = `--signature-policy=${dir}/policy.json`;
    this.offline = ['--pull-never', this.policy, '--ulimit=nofile=1024:1024', '--ulimit=nproc=1024:1024'];
  }

  /** All of the command that builds one of our Dockerfiles but its tag and folder. */
  get buildArgv() {
    return [...this.argv, 'build', ...this.offline, CHROOT, '--build-arg=BASE=localhost/base'];
  }

  async makeBase() {
    writeFileSync(join(this.dir, 'policy.json'), JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }));
    writeBaseImage(join(this.dir, 'base'));
    await this.build('localhost/base', join(this.dir, 'base'));
  }

  build(tag: string, folder: string) {
    return this.run(...this.buildArgv.slice(this.argv.length), `--tag=${tag}`, folder);
  }

  from(image: string) {
    return this.run('from', ...this.offline, image);
  }

  async run(...args: string[]) {
    const { status, stdout, stderr } = await start([...this.argv, ...args]).ended;
    if (status !== 0) throw new Error(`buildah ${args[0]}: ${stdout}${stderr}`);
    return stdout.trim();
  }
}
