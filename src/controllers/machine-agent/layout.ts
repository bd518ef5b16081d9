// Where things are on a host.
import { join } from 'node:path';

export const SLOTS = ['kube1', 'kube2'] as const;
export type Slot = (typeof SLOTS)[number];

export function unitOf(slot: Slot): string {
  return `systemd-nspawn@${slot}.service`;
}

export function stateFolderOf(root: string): string {
  return join(root, 'etc/unbounded/agent');
}

export function pathsOf(
  root: string,
  slot: Slot,
): Record<'rootfs' | 'downloads' | 'nspawn' | 'dropIns' | 'enabling' | 'staged' | 'applied' | 'checksum', string> {
  const applied = join(stateFolderOf(root), `${slot}-applied-config.json`);
  return {
    rootfs: join(root, 'var/lib/machines', slot),
    downloads: join(root, 'var/lib/machines', `.${slot}.downloads`),
    nspawn: join(root, 'etc/systemd/nspawn', `${slot}.nspawn`),
    dropIns: join(root, 'etc/systemd/system', `${unitOf(slot)}.d`),
    enabling: join(root, 'etc/systemd/system/machines.target.wants', unitOf(slot)),
    staged: join(stateFolderOf(root), `${slot}-staged-config.json`),
    applied,
    checksum: `${applied}.sha256`,
  };
}
