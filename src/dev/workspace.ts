import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Context, type KubeconfigFlags, contextIn, filesFor, readKubeconfigs } from '../kube/config/kubeconfig.js';

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Takes a folder for one session. Of what is there, only `dev.json` and an earlier session's `cluster/` are replaced. */
export function claimWorkspace(dir: string): { state: string; release: () => void } {
  const state = join(dir, 'cluster');
  const marker = join(state, 'interlock-dev.pid');
  if (existsSync(state) && !existsSync(marker))
    throw new Error(`${state} was not made by "interlock dev". Choose another --dir.`);
  const owner = existsSync(marker) ? Number(readFileSync(marker, 'utf8')) : 0;
  if (isAlive(owner)) throw new Error(`process ${owner} is using ${dir}. Stop it, or choose another --dir.`);
  const forget = (): void => rmSync(join(dir, 'dev.json'), { force: true });
  forget();
  rmSync(state, { recursive: true, force: true });
  mkdirSync(state, { recursive: true, mode: 0o700 });
  writeFileSync(marker, String(process.pid));
  const release = (): void => {
    forget();
    if (existsSync(state)) writeFileSync(marker, '');
  };
  return { state, release };
}

function contextOf(flags: KubeconfigFlags): Context | undefined {
  try {
    return contextIn(readKubeconfigs(filesFor(flags, process.env)), flags.context);
  } catch {
    // In a pod there is none. Any other fault is reported when the command connects.
    return undefined;
  }
}

/** If these lead to the cluster of a running `interlock dev`: the values that its controller gets for a flag. */
export function runFlagsFor(flags: KubeconfigFlags): (flag: string) => string[] {
  const { file: kubeconfig, name } = contextOf(flags) ?? {};
  const files = kubeconfig
    ? [resolve(kubeconfig, '..', '..', '..', 'dev.json'), resolve('.interlock', 'dev.json')]
    : [];
  const { run = [] } =
    files
      .filter((file) => existsSync(file))
      .map((file) => JSON.parse(readFileSync(file, 'utf8')) as { kubeconfig?: string; context?: string; run: string[] })
      .find((info) => info.kubeconfig === kubeconfig && (info.context ?? name) === name) ?? {};
  return (flag) => run.filter((word) => word.startsWith(`${flag}=`)).map((word) => word.slice(flag.length + 1));
}
