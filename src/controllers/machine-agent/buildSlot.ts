import { existsSync } from 'node:fs';
import { chmod, lstat, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { MachineAgentSettings } from '../../../generated/controllers/machine-agent.js';
import type { NodeSpec } from './configuration.js';
import { unlessMissing, writeDurably } from './durableFiles.js';
import { download } from './image/download.js';
import { Repository } from './image/Repository.js';
import { RootFolder } from './image/RootFolder.js';
import { unpack } from './image/unpack.js';
import { type Slot, pathsOf } from './layout.js';
import { CONTAINER_DROP_IN, DEFAULT_FILES, binaryPathOf, kubeletFiles, nspawnSettings } from './settingsFiles.js';

/** As Go names it. */
const ARCHITECTURE: string =
  ({ x64: 'amd64', ppc64: 'ppc64le' } as Record<string, string>)[process.arch] ?? process.arch;
const BINARIES = ['kubelet', 'kubectl'];

interface Order {
  root: string;
  slot: Slot;
  nodeName: string;
  spec: NodeSpec;
  settings: MachineAgentSettings;
  signal: AbortSignal;
}

export function downloadUrlOf(text: string): URL | undefined {
  const url = URL.parse(text);
  return url && /^(https?|file):\/\//i.test(text) ? url : undefined;
}

/** Nothing is unpacked before its digest has been checked. */
async function addImage(rootfs: RootFolder, scratch: string, { spec, settings, signal }: Order): Promise<void> {
  const tarball = downloadUrlOf(spec.image);
  if (tarball) {
    await download(tarball, scratch, signal);
    return unpack(scratch, rootfs, signal);
  }
  const repository = new Repository(spec.image, settings.registryAuthFile, signal);
  for (const layer of await repository.layers(ARCHITECTURE)) {
    await repository.saveLayer(layer, scratch);
    await unpack(scratch, rootfs, signal);
  }
}

async function addBinaries(rootfs: RootFolder, scratch: string, { spec, settings, signal }: Order): Promise<void> {
  for (const name of BINARIES) {
    const url = new URL(settings.kubernetesSource);
    url.pathname = `${url.pathname.replace(/\/$/, '')}/${spec.version}/bin/linux/${ARCHITECTURE}/${name}`;
    await download(url, scratch, signal);
    await chmod(scratch, 0o755);
    await rename(scratch, await rootfs.clear(binaryPathOf(name)));
  }
}

async function addSettings(rootfs: RootFolder, { nodeName, spec }: Order): Promise<void> {
  for (const [path, text] of Object.entries(kubeletFiles(nodeName, spec)))
    await writeFile(await rootfs.clear(path), text, { mode: path.endsWith('.kubeconfig') ? 0o600 : 0o644 });
  for (const [path, text] of Object.entries(DEFAULT_FILES)) {
    if (!(await lstat(await rootfs.locate(path)).catch(unlessMissing))) await writeFile(await rootfs.clear(path), text);
  }
}

/** Makes every file of a slot that has none, but for its applied configuration. */
export async function buildSlot(order: Order): Promise<void> {
  const { root, slot } = order;
  const paths = pathsOf(root, slot);
  await mkdir(dirname(dirname(paths.rootfs)), { recursive: true });
  // The images' setuid programs must be out of the reach of the host's users.
  await mkdir(dirname(paths.rootfs), { recursive: true, mode: 0o700 });
  for (const folder of [paths.rootfs, paths.downloads, join(root, 'lib/modules')])
    await mkdir(folder, { recursive: true });
  const [rootfs, scratch] = [new RootFolder(paths.rootfs), join(paths.downloads, 'current')];
  try {
    await addImage(rootfs, scratch, order);
    await addBinaries(rootfs, scratch, order);
  } finally {
    await rm(paths.downloads, { recursive: true, force: true });
  }
  await addSettings(rootfs, order);
  await writeDurably(paths.nspawn, nspawnSettings(existsSync(join(root, 'dev/kmsg'))), 0o644);
  await writeDurably(join(paths.dropIns, 'node.conf'), CONTAINER_DROP_IN, 0o644);
}
