import { z } from 'zod';
import { injectedFaultFormat } from './InjectedFaults.js';
import type { SoapEndpoint } from './SoapEndpoint.js';
import { type Disk, PROFILES, type ProfileName } from './state.js';

const serverFormat = z
  .strictObject({
    profile: z.enum(Object.keys(PROFILES) as ProfileName[]),
    outage: z.int().min(400).max(599).nullable(),
    pageLimit: z.int().min(1),
    password: z.string().min(1),
    datacenters: z.array(z.string().regex(/^[^/]+(\/[^/]+)*$/, 'write a path as folder/name')),
    expireSessions: z.enum(['fault', 'missingSet', 'http']),
  })
  .partial();

/** What others can do to a disk: move it, rename it, list it, unlist it, block it, destroy it. */
const diskFormat = z
  .strictObject({
    diskPath: z.string(),
    inCatalog: z.boolean(),
    pending: z.boolean(),
    blocker: z.string().nullable(),
    newID: z.string(),
    vm: z.string().nullable(),
  })
  .partial();

function summaryOf({ id, diskPath, registration, pendingPath }: Disk): object {
  return { id, diskPath, inCatalog: registration !== undefined, pending: pendingPath !== undefined };
}

function changeDisk({ state }: SoapEndpoint, disk: Disk, body: unknown): void {
  const { diskPath = disk.diskPath, inCatalog, pending, blocker, newID, vm } = diskFormat.parse(body);
  disk.diskPath = diskPath;
  if (blocker !== undefined) disk.blocker = blocker ?? undefined;
  if (vm !== undefined) disk.vm = vm ?? undefined;
  if (pending !== undefined) disk.pendingPath = pending ? diskPath : undefined;
  if (inCatalog === false) disk.registration = undefined;
  if (inCatalog) {
    disk.firstClass = true;
    disk.registration ??= {
      name: disk.id,
      storagePolicyID: undefined,
      clusterID: undefined,
      clusterFlavor: undefined,
      entities: [],
    };
  }
  if (newID) {
    state.disks.delete(disk.id);
    state.disks.set(newID, Object.assign(disk, { id: newID }));
  }
}

function changeServer({ state }: SoapEndpoint, body: unknown): void {
  const { profile, outage, pageLimit, password, datacenters, expireSessions } = serverFormat.parse(body);
  if (outage !== undefined) state.outage = outage ?? undefined;
  state.profile = profile ?? state.profile;
  state.pageLimit = pageLimit ?? state.pageLimit;
  state.password = password ?? state.password;
  state.datacenters = datacenters ?? state.datacenters;
  state.expiry = expireSessions ?? state.expiry;
  // An upgrade restarts vCenter.
  if (profile ?? expireSessions) state.sessions.clear();
}

/** The plain HTTP side of the simulator. Returns the reply, or undefined for a 404, and throws on a bad body. */
export function control(endpoint: SoapEndpoint, method: string, path: string, body: string): object | undefined {
  const { state, injectedFaults, calls } = endpoint;
  const [, collection, id] = path.split('/').map(decodeURIComponent);
  const disk = state.disks.get(id ?? '');
  const json = (): unknown => JSON.parse(body);
  switch (`${method} /${collection}${id ? '/id' : ''}`) {
    case 'GET /volumes':
      return [...state.disks.values()].map(summaryOf);
    case 'PATCH /volumes/id':
      if (disk) changeDisk(endpoint, disk, json());
      return disk && summaryOf(disk);
    case 'GET /volumes/id':
      return disk && { ...disk, ...summaryOf(disk) };
    case 'DELETE /volumes/id':
      return state.disks.delete(id ?? '') ? {} : undefined;
    case 'POST /datastores':
      state.addDatastore(z.strictObject({ url: z.string().min(1) }).parse(json()).url);
      return {};
    case 'GET /calls':
    case 'GET /calls/id':
      return calls.filter(({ volumeIDs }) => !id || volumeIDs.includes(id));
    case 'POST /faults':
      injectedFaults.plan(injectedFaultFormat.parse(json()));
      return {};
    case 'DELETE /faults':
    case 'DELETE /faults/id':
      injectedFaults.clear(id);
      return {};
    case 'PATCH /server':
      changeServer(endpoint, json());
      return {};
    case 'GET /server':
      return { profile: state.profile, sessions: state.sessions.size, refusedLogins: state.refusedLogins };
    default:
      return undefined;
  }
}
