import { randomUUID } from 'node:crypto';
import type { Xml } from '../xml.js';

export const DATACENTER = 'Datacenter';
/** Of the datacenter that holds every datastore, disk and VM. */
export const DATACENTER_ID = 'datacenter-1';
export const DATASTORE = 'datastore1';

/** The generations of vCenter that the simulator can be. */
export const PROFILES = {
  'two-phase': { apiVersion: '9.2.0.0', twoPhase: true, unregister: true, keepsID: true, volumeInfo: true },
  '9.2': { apiVersion: '9.2.0.0', twoPhase: false, unregister: true, keepsID: true, volumeInfo: true },
  '9.1': { apiVersion: '9.1.0.0', twoPhase: false, unregister: true, keepsID: false, volumeInfo: true },
  '8.0': { apiVersion: '8.0.3.0', twoPhase: false, unregister: false, keepsID: false, volumeInfo: false },
} as const;
export type ProfileName = keyof typeof PROFILES;

/** What CNS was told about a volume. An unregister forgets it. */
export interface Registration {
  name: string;
  storagePolicyID: string | undefined;
  clusterID: string | undefined;
  clusterFlavor: string | undefined;
  entities: { type: string; name: string; namespace: string | undefined; labels: Record<string, string> }[];
}

export interface Disk {
  id: string;
  uuid: string;
  diskPath: string;
  firstClass: boolean;
  /** Present while the catalog lists the disk. */
  registration: Registration | undefined;
  /** The path in the pending record, while there is one. */
  pendingPath: string | undefined;
  /** The instance UUID of the VM that has it. */
  vm?: string | undefined;
  /** While set, an unregister, a move or a detach is refused for this reason. */
  blocker: string | undefined;
}

/** A fault on its way to the client. */
export class Refusal extends Error {
  constructor(
    readonly level: 'request' | 'task' | 'volume',
    readonly type: string,
    message: string = '',
    readonly fields: (Xml | undefined)[] = [],
  ) {
    super(message);
  }
}

export class State {
  profile: ProfileName = 'two-phase';
  /** While set, every request gets this HTTP status, as from a proxy in front of a vCenter that is down. */
  outage: number | undefined;
  /** Which of its three forms an expired login takes. */
  expiry: 'fault' | 'missingSet' | 'http' = 'fault';
  pageLimit: number = 1000;
  /** Inventory paths, with the IDs `datacenter-1`, `datacenter-2` and so on. All but the first are empty. */
  datacenters: readonly string[] = [DATACENTER];
  /** What the property collector has yet to return, by token. */
  readonly unreadPages = new Map<string, Xml[]>();
  refusedLogins: number = 0;
  readonly sessions = new Set<string>();
  readonly disks = new Map<string, Disk>();
  /** The URL of each, by name. */
  readonly datastores = new Map([[DATASTORE, `ds:///vmfs/volumes/${DATASTORE}/`]]);

  constructor(public password: string) {}

  /** It is named after the last part of its URL. */
  addDatastore(url: string): void {
    if ([...this.datastores.values()].includes(url)) return;
    const name = /([\w.:-]+)\W*$/.exec(url)?.[1] ?? 'datastore';
    this.datastores.set(this.datastores.has(name) ? `${name}-${this.datastores.size}` : name, url);
  }

  addDisk(registration: Registration): Disk {
    const id = randomUUID();
    const disk: Disk = {
      id,
      uuid: `6000c29${randomUUID().slice(7)}`,
      diskPath: `[${DATASTORE}] fcd/${id}.vmdk`,
      firstClass: true,
      registration,
      pendingPath: undefined,
      blocker: undefined,
    };
    this.disks.set(id, disk);
    return disk;
  }

  diskAt(diskPath: string | undefined): Disk | undefined {
    // Most are still where they were made, under their ID.
    const unmoved = this.disks.get(/([^/]*)\.vmdk$/.exec(diskPath ?? '')?.[1] ?? '');
    if (unmoved?.diskPath === diskPath) return unmoved;
    for (const disk of this.disks.values()) if (disk.diskPath === diskPath) return disk;
    return undefined;
  }
}
