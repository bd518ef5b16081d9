import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { type Answer, LoopbackServer } from 'kube-interlock/dev';

function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

async function layer(): Promise<Buffer> {
  const archive = pack();
  archive.entry({ name: 'etc/os-release', mtime: new Date(0) }, 'NAME="A stand-in"\n');
  archive.finalize();
  return gzipSync(await buffer(archive as AsyncIterable<Buffer>));
}

async function answer(path: string): Promise<Answer> {
  const [, version, checksum] = /^\/release\/([^/]+)\/bin\/linux\/\w+\/\w+(\.sha256)?$/.exec(path) ?? [];
  if (version) {
    const program = `#!/bin/sh\n# A stand-in for ${version}.\n${version.endsWith('-broken') ? 'exit 1' : 'exec sleep infinity'}\n`;
    return { body: checksum ? sha256(program) : program };
  }
  const content = await layer();
  if (/^\/v2\/.+\/manifests\//.test(path))
    return { body: JSON.stringify({ layers: [{ digest: `sha256:${sha256(content)}` }] }) };
  return /^\/v2\/.+\/blobs\//.test(path) ? { body: content } : { status: 404 };
}

/**
 * A stand-in for a registry that has every image, and under `/release` for a site that has every version of Kubernetes.
 * The kubelet of a version that ends in `-broken` exits at once.
 */
export class SimulatedSource extends LoopbackServer {
  constructor() {
    super(({ url = '' }) => answer(url));
  }

  get image(): string {
    return `${new URL(this.url).host}/node:simulated`;
  }
}
