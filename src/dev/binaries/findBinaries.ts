import { chmod, copyFile, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '../../text/messageOf.js';
import { condaTools, installWithConda } from './conda.js';
import { downloadReleases } from './download.js';
import { KUBERNETES_VERSION, PROGRAMS, missingIn } from './release.js';

export interface BinariesOptions {
  /** A folder that the user names. */
  folder?: string | undefined;
  /** The cache to use when the user's own cannot be written. */
  spareCache: string;
  env: NodeJS.ProcessEnv;
  say: (line: string) => void;
  signal?: AbortSignal | undefined;
}

/** A folder with the control plane's programs: the user's, our cache, or the cache once conda-forge or a download fills it. */
export async function findBinaries(options: BinariesOptions): Promise<string> {
  const { env, say } = options;
  const named = options.folder ?? env.INTERLOCK_BINARIES;
  if (named) {
    const missing = missingIn(named);
    if (missing.length > 0) throw new Error(`${named} has no executable ${missing.join(', ')}`);
    return resolve(named);
  }
  const name = `kubernetes-${KUBERNETES_VERSION}-${process.platform}-${process.arch}`;
  const caches = [
    join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'interlock', name),
    join(options.spareCache, name),
  ];
  const filled = caches.find((cache) => missingIn(cache).length === 0);
  if (filled) return filled;

  const cache = await firstWritable(caches);
  const sources = [
    ...condaTools(env).map((tool) => ({
      label: `conda-forge with ${tool.name}`,
      fetch: (scratch: string) => installWithConda(tool, scratch, options),
    })),
    { label: 'the official releases', fetch: (scratch: string) => downloadReleases(scratch, options) },
  ];
  const failures: string[] = [];
  for (const { label, fetch } of sources) {
    say(`Installing etcd and Kubernetes ${KUBERNETES_VERSION} from ${label}...`);
    try {
      await fill(cache, fetch);
      return cache;
    } catch (error) {
      options.signal?.throwIfAborted();
      failures.push(`  ${label}: ${messageOf(error)}`);
    }
  }
  throw new Error(
    `cannot get the control plane's programs.\n${failures.join('\n')}\n` +
      `Install micromamba, mamba, conda or pixi, or put ${PROGRAMS.join(', ')} in a folder and set INTERLOCK_BINARIES to it.`,
  );
}

async function firstWritable(caches: readonly string[]): Promise<string> {
  for (const cache of caches) {
    try {
      await mkdir(cache, { recursive: true });
      await rm(await mkdtemp(join(cache, 'probe-')), { recursive: true });
      return cache;
    } catch {
      // Try the next.
    }
  }
  throw new Error(`cannot write to ${caches.join(' or ')}. Set XDG_CACHE_HOME to a folder of yours.`);
}

// Each program arrives by a rename, so that another process never runs half a file.
async function fill(cache: string, fetch: (scratch: string) => Promise<string>): Promise<void> {
  const scratch = await mkdtemp(join(cache, 'install-'));
  try {
    const fetched = await fetch(scratch);
    for (const program of PROGRAMS) {
      const staged = join(scratch, `${program}.staged`);
      await copyFile(join(fetched, program), staged);
      await chmod(staged, 0o755);
      await rename(staged, join(cache, program));
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
