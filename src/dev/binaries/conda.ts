import { execFile } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { KUBERNETES_VERSION, isExecutable } from './release.js';

const TOOLS = ['micromamba', 'mamba', 'conda', 'pixi'];
const PACKAGES = [`kubernetes-server=${KUBERNETES_VERSION}`, `kubernetes-client=${KUBERNETES_VERSION}`, 'etcd'];

/** The conda-forge installers on the path, in order of preference. */
export function condaTools(env: NodeJS.ProcessEnv): { name: string; path: string }[] {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return TOOLS.flatMap((name) => {
    const path = folders.map((folder) => join(folder, name)).find(isExecutable);
    return path ? [{ name, path }] : [];
  });
}

/** Installs into the scratch folder, and returns the folder that then holds the programs. */
export async function installWithConda(
  tool: { name: string; path: string },
  scratch: string,
  { env, signal }: { env: NodeJS.ProcessEnv; signal?: AbortSignal | undefined },
): Promise<string> {
  // With these defaults the tools need no writable home, and leave no package cache behind.
  const caches = {
    MAMBA_ROOT_PREFIX: join(scratch, 'mamba'),
    PIXI_CACHE_DIR: join(scratch, 'pixi'),
    XDG_CACHE_HOME: scratch,
  };
  const run = async (...args: string[]): Promise<void> => {
    try {
      await promisify(execFile)(tool.path, args, {
        cwd: scratch,
        env: { ...caches, ...env },
        signal,
        maxBuffer: 64 << 20,
      });
    } catch (error) {
      const { stderr, message } = error as { stderr?: string; message: string };
      throw new Error(stderr?.trim().split('\n').slice(-3).join(' ') || message);
    }
  };
  if (tool.name === 'pixi') {
    await run('init', '--channel', 'conda-forge', '.');
    await run('add', ...PACKAGES);
    return join(scratch, '.pixi', 'envs', 'default', 'bin');
  }
  await run(
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    join(scratch, 'env'),
    '--override-channels',
    '--channel',
    'conda-forge',
    ...PACKAGES,
  );
  return join(scratch, 'env', 'bin');
}
