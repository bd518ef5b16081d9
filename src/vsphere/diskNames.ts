import { isIPv6 } from 'node:net';
import { UnusableError } from './errors.js';

/** Splits `[datastore] folder/file.vmdk`. */
export function parseDiskPath(diskPath: string): { datastore: string; file: string } {
  const [, datastore, file] = /^\[([^\]]+)\]\s*(\S.*)$/s.exec(diskPath.trim()) ?? [];
  if (!datastore || !file)
    throw new UnusableError(`"${diskPath}" is not a path of the form "[datastore] folder/file.vmdk"`);
  return { datastore, file };
}

/** The URL by which CNS takes a disk that it does not know. */
export function folderUrl(
  { host, port }: { host: string; port: number },
  datacenter: string,
  diskPath: string,
): string {
  const { datastore, file } = parseDiskPath(diskPath);
  const query = new URLSearchParams({ dcPath: datacenter, dsName: datastore });
  return `https://${isIPv6(host) ? `[${host}]` : host}:${port}/folder/${file.split('/').map(encodeURIComponent).join('/')}?${query.toString()}`;
}

/** vCenter ends the URL of a datastore with a slash, and people may not. */
export function sameDatastore(url: string | undefined, other: string): boolean {
  return url?.replace(/\/+$/, '') === other.replace(/\/+$/, '');
}

/** vCenter spells one UUID in several ways. One spelling saves a write when they meet. */
export function canonicalUuid(text: string | undefined): string | undefined {
  const digits = text?.replace(/[\s-]/g, '').toLowerCase() ?? '';
  return /^[0-9a-f]{32}$/.test(digits)
    ? digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
    : text || undefined;
}
