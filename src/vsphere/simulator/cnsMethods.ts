import { randomUUID } from 'node:crypto';
import { volumeId } from '../createSpec.js';
import { type Content, type Xml, element, field } from '../xml.js';
import { type Disk, PROFILES, Refusal, type Registration, type State } from './state.js';

export interface Method {
  /** The result is that of one volume, inside a task. */
  task?: string;
  offered?: (profile: (typeof PROFILES)[keyof typeof PROFILES]) => boolean;
  run: (state: State, request: Xml) => Content;
}

const DEFAULT_PAGE = 100;
const SPEC_ORDER = ['name', 'volumeType', 'volumeId', 'datastores', 'metadata', 'backingObjectDetails', 'profile'];

function invalid(level: Refusal['level'], property: string): never {
  throw new Refusal(level, 'InvalidArgument', `A specified parameter was not correct: ${property}`, [
    field('invalidProperty', property),
  ]);
}

function only(request: Xml, name: string): Xml {
  const [first, second] = request.all(name);
  return first && !second ? first : invalid('request', name);
}

export function storageObject(disk: Disk): Content {
  return element('config', [
    volumeId('id', disk.id),
    element('backing', field('filePath', disk.diskPath), 'BaseConfigInfoDiskFileBackingInfo'),
  ]);
}

function record(disk: Disk): Content {
  return [volumeId('volumeId', disk.id), field('backingDiskPath', disk.pendingPath), field('diskUUID', disk.uuid)];
}

function registrationOf(spec: Xml): Registration {
  const labelsOf = (entity: Xml): [string, string][] =>
    entity.all('labels').map((label) => [label.textAt('key') ?? '', label.textAt('value') ?? '']);
  return {
    name: spec.textAt('name') ?? invalid('task', 'name'),
    storagePolicyID: spec.textAt('profile/profileId'),
    clusterID: spec.textAt('metadata/containerCluster/clusterId') ?? invalid('task', 'clusterId'),
    clusterFlavor: spec.textAt('metadata/containerCluster/clusterFlavor'),
    entities: spec.all('metadata/entityMetadata').map((entity) => ({
      type: entity.textAt('entityType') ?? '',
      name: entity.textAt('entityName') ?? invalid('task', 'entityName'),
      namespace: entity.textAt('namespace'),
      labels: Object.fromEntries(labelsOf(entity)),
    })),
  };
}

function pathInUrl({ datacenters: [home] }: State, text: string): string {
  const url = URL.canParse(text) ? new URL(text) : invalid('task', 'backingDiskUrlPath');
  if (url.searchParams.get('dcPath')?.replace(/^\//, '') !== home) invalid('task', 'dcPath');
  return `[${url.searchParams.get('dsName')}] ${decodeURIComponent(url.pathname.replace(/^\/folder\//, ''))}`;
}

function create(state: State, request: Xml): Content {
  const spec = only(request, 'createSpecs');
  const order = spec.children.map(({ name }) => SPEC_ORDER.indexOf(name));
  if (order.some((place, index) => place < (order[index - 1] ?? 0)))
    throw new Refusal('request', 'InvalidRequest', 'elements out of order');
  const registration = registrationOf(spec);
  const [id, url, wanted] = [
    'backingObjectDetails/backingDiskId',
    'backingObjectDetails/backingDiskUrlPath',
    'volumeId/id',
  ].map((path) => spec.textAt(path));
  if ((id && url) || Boolean(id ?? url) === Boolean(spec.first('datastores'))) invalid('task', 'backingObjectDetails');
  if (url && wanted && !PROFILES[state.profile].keepsID) invalid('task', 'volumeId');
  if (!id && !url) return volumeId('volumeId', state.addDisk(registration).id);

  const disk = url ? state.diskAt(pathInUrl(state, url)) : state.disks.get(id ?? '');
  if (!disk || (id && !disk.firstClass))
    throw new Refusal('volume', url ? 'FileNotFound' : 'NotFound', 'The disk was not found.');
  if (disk.registration)
    throw new Refusal('volume', 'CnsAlreadyRegisteredFault', 'The disk is already registered.', [
      volumeId('volumeId', disk.id),
    ]);
  const given = disk.firstClass ? disk.id : (wanted ?? randomUUID());
  if (given !== disk.id && state.disks.has(given))
    throw new Refusal('volume', 'CnsVolumeAlreadyExistsFault', '', [volumeId('volumeId', given)]);
  state.disks.delete(disk.id);
  state.disks.set(given, Object.assign(disk, { id: given, firstClass: true, registration }));
  return volumeId('volumeId', given);
}

function listed(state: State, id: string | undefined, notFoundAt: Refusal['level']): Disk {
  const disk = state.disks.get(id ?? '');
  if (disk?.registration) return disk;
  // While an unregister is pending, a repeat finds nothing.
  if (disk?.firstClass && disk.pendingPath === undefined)
    throw new Refusal('volume', 'CnsNotRegisteredFault', 'fault.CnsNotRegisteredFault.summary', [
      volumeId('volumeId', disk.id),
    ]);
  throw new Refusal(notFoundAt, 'NotFound', notFoundAt === 'task' ? 'The object was not found.' : '');
}

function change(disk: Disk, fields: Partial<Disk>): Disk {
  if (disk.blocker) throw new Refusal('volume', 'CnsFault', disk.blocker, [field('reason', disk.blocker)]);
  return Object.assign(disk, fields);
}

function takeOut(state: State, id: string | undefined, notFoundAt: Refusal['level']): Disk {
  return change(listed(state, id, notFoundAt), { registration: undefined });
}

function relocate(state: State, request: Xml): Content {
  const spec = only(request, 'relocateSpecs');
  if (spec.xsiType !== 'CnsBlockVolumeRelocateSpec') invalid('request', 'relocateSpecs');
  const datastore = only(spec, 'datastore').text.replace(/^datastore-/, '');
  const disk = listed(state, spec.textAt('volumeId/id'), 'volume');
  const diskPath = disk.diskPath.replace(/^\[.*?\]/, () => `[${datastore}]`);
  if (diskPath === disk.diskPath) throw new Refusal('volume', 'AlreadyExists', 'The volume is on that datastore.');
  return volumeId('volumeId', change(disk, { diskPath }).id);
}

function detach(state: State, request: Xml): Content {
  const spec = only(request, 'detachSpecs');
  const disk = listed(state, spec.textAt('volumeId/id'), 'volume');
  if (`vm-${disk.vm}` !== only(spec, 'vm').text) throw new Refusal('volume', 'NotFound');
  return volumeId('volumeId', change(disk, { vm: undefined }).id);
}

function unregister(state: State, request: Xml): Disk {
  const spec = only(request, 'unregisterSpec');
  const type = spec.textAt('targetVolumeType');
  if (type !== 'FCD' && type !== 'LEGACY_DISK') invalid('request', 'targetVolumeType');
  return Object.assign(takeOut(state, spec.textAt('volumeId/id'), 'task'), { firstClass: type === 'FCD' });
}

function query(state: State, request: Xml): Content {
  const filter = only(request, 'filter');
  if (filter.xsiType !== 'CnsQueryFilter') invalid('request', 'filter');
  const ids = filter.all('volumeIds/id').map(({ text }) => text);
  const matches = (ids.length > 0 ? ids.map((id) => state.disks.get(id)) : [...state.disks.values()]).filter(
    (disk) => disk?.registration,
  ) as Disk[];
  const offset = Number(filter.textAt('cursor/offset') ?? 0);
  const limit = Math.min(Number(filter.textAt('cursor/limit') ?? DEFAULT_PAGE), state.pageLimit);
  const page = matches
    .slice(offset, offset + limit)
    .map(({ id, diskPath, registration }) =>
      element('volumes', [
        ...[
          volumeId('volumeId', id),
          field('datastoreUrl', state.datastores.get(/^\[(.*?)\]/.exec(diskPath)?.[1] ?? '')),
          field('name', registration?.name),
          field('volumeType', 'BLOCK'),
          field('storagePolicyId', registration?.storagePolicyID),
        ],
        element(
          'metadata',
          element('containerCluster', [
            field('clusterId', registration?.clusterID),
            field('clusterFlavor', registration?.clusterFlavor),
          ]),
        ),
        element(
          'backingObjectDetails',
          [field('backingDiskId', id), field('backingDiskPath', diskPath)],
          'CnsBlockBackingDetails',
        ),
      ]),
    );
  return element('returnval', [
    page,
    element('cursor', [
      field('offset', offset + page.length),
      field('limit', limit),
      field('totalRecords', matches.length),
    ]),
  ]);
}

/** What `/vsanHealth` serves. */
export const CNS_METHODS: Readonly<Record<string, Method>> = {
  CnsCreateVolume: { task: 'CnsVolumeCreateResult', run: create },
  CnsQueryVolume: { run: query },
  CnsRelocateVolume: { task: 'CnsVolumeOperationResult', run: relocate },
  CnsDetachVolume: { task: 'CnsVolumeOperationResult', run: detach },
  CnsQueryVolumeInfo: {
    task: 'CnsQueryVolumeInfoResult',
    offered: ({ volumeInfo }) => volumeInfo,
    run: (state, request) => {
      const disk = state.disks.get(only(request, 'volumes').textAt('id') ?? '');
      if (!disk?.firstClass) throw new Refusal('volume', 'NotFound');
      return [
        volumeId('volumeId', disk.id),
        element('volumeInfo', element('vStorageObject', storageObject(disk)), 'CnsBlockVolumeInfo'),
      ];
    },
  },
  CnsDeleteVolume: {
    task: 'CnsVolumeOperationResult',
    run: (state, request) => {
      const deleteDisk = only(request, 'deleteDisk').text === 'true';
      const { id } = takeOut(state, only(request, 'volumeIds').textAt('id'), 'volume');
      if (deleteDisk) state.disks.delete(id);
      return volumeId('volumeId', id);
    },
  },
  CnsUnregisterVolume: {
    task: 'CnsVolumeOperationResult',
    offered: (profile) => profile.unregister,
    run: (state, request) => volumeId('volumeId', unregister(state, request).id),
  },
  CnsUnregisterVolumeEx: {
    task: 'CnsUnregisterVolumeResult',
    offered: ({ twoPhase }) => twoPhase,
    run: (state, request) => {
      const disk = unregister(state, request);
      disk.pendingPath = disk.diskPath;
      return record(disk);
    },
  },
  CnsQueryPendingUnregisters: {
    offered: ({ twoPhase }) => twoPhase,
    run: (state) =>
      [...state.disks.values()]
        .filter((disk) => disk.pendingPath !== undefined)
        .map((disk) => element('returnval', record(disk))),
  },
  CnsAcknowledgeUnregister: {
    offered: ({ twoPhase }) => twoPhase,
    run: (state, request) => {
      for (const { text } of request.all('volumeIds/id'))
        Object.assign(state.disks.get(text) ?? {}, { pendingPath: undefined });
      return [];
    },
  },
};
