import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { KUBERNETES_PROGRAMS, KUBERNETES_VERSION } from './release.js';

const ETCD_VERSION = '3.6.4';
const ARCHITECTURES: Readonly<Record<string, string>> = {
  x64: 'amd64',
  arm64: 'arm64',
  ppc64: 'ppc64le',
  s390x: 's390x',
};
const DOWNLOAD_TIMEOUT_MS = 20 * 60_000;

/** Downloads the projects' own releases into the scratch folder, each checked against its published SHA-256. */
export async function downloadReleases(
  scratch: string,
  { env, signal, say }: { env: NodeJS.ProcessEnv; signal?: AbortSignal | undefined; say: (line: string) => void },
): Promise<string> {
  const arch = ARCHITECTURES[process.arch];
  if (process.platform !== 'linux' || !arch)
    throw new Error(`Kubernetes publishes no server for ${process.platform}/${process.arch}`);
  const get = async (url: string): Promise<Response> => {
    const limit = AbortSignal.any([AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS), ...(signal ? [signal] : [])]);
    const response = await fetch(url, { signal: limit }).catch((error: Error) => {
      throw new Error(`${url}: ${(error.cause as Error | undefined)?.message ?? error.message}`);
    });
    if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
    return response;
  };
  const save = async (folder: string, name: string, expected: string | undefined): Promise<void> => {
    say(`  downloading ${name}`);
    const { body } = await get(`${folder}/${name}`);
    await pipeline(Readable.from(body ?? []), createWriteStream(join(scratch, name), { mode: 0o755 }));
    const hash = createHash('sha256');
    await pipeline(createReadStream(join(scratch, name)), hash);
    if (hash.digest('hex') !== expected) throw new Error(`${name} does not match its published checksum`);
  };

  const kubernetes = `${env.INTERLOCK_KUBERNETES_MIRROR ?? 'https://dl.k8s.io/release'}/v${KUBERNETES_VERSION}/bin/linux/${arch}`;
  for (const name of KUBERNETES_PROGRAMS) {
    await save(kubernetes, name, (await (await get(`${kubernetes}/${name}.sha256`)).text()).trim().split(/\s/)[0]);
  }
  const etcd = `${env.INTERLOCK_ETCD_MIRROR ?? 'https://github.com/etcd-io/etcd/releases/download'}/v${ETCD_VERSION}`;
  const release = `etcd-v${ETCD_VERSION}-linux-${arch}`;
  const sums = (await (await get(`${etcd}/SHA256SUMS`)).text()).split('\n');
  await save(etcd, `${release}.tar.gz`, sums.find((line) => line.trim().endsWith(`${release}.tar.gz`))?.split(/\s/)[0]);
  await promisify(execFile)('tar', ['-xzf', `${release}.tar.gz`, '--strip-components=1', `${release}/etcd`], {
    cwd: scratch,
  });
  return scratch;
}
