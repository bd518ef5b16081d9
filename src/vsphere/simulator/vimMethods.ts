import { volumeId } from '../createSpec.js';
import { type Content, element, field, reference } from '../xml.js';
import { type Method, storageObject } from './cnsMethods.js';
import { DATACENTER, PROFILES, Refusal, type State } from './state.js';

const SERVICES = {
  rootFolder: 'Folder',
  propertyCollector: 'PropertyCollector',
  sessionManager: 'SessionManager',
  searchIndex: 'SearchIndex',
  virtualDiskManager: 'VirtualDiskManager',
  vStorageObjectManager: 'VcenterVStorageObjectManager',
};

function datastoresFrom({ datastores, pageLimit }: State, start: number): Content {
  const end = start + pageLimit;
  const page = [...datastores]
    .slice(start, end)
    .map(([name, url]) =>
      element('objects', [
        reference('obj', { type: 'Datastore', value: `datastore-${name}` }),
        element('propSet', field('val', url)),
      ]),
    );
  return element('returnval', [field('token', end < datastores.size ? end : undefined), page]);
}

/** What `/sdk` serves, apart from logins and tasks. */
export const VIM_METHODS: Readonly<Record<string, Method>> = {
  RetrieveServiceContent: {
    run: (state) =>
      element('returnval', [
        element('about', [
          field('name', 'Interlock CNS simulator'),
          field('apiVersion', PROFILES[state.profile].apiVersion),
        ]),
        Object.entries(SERVICES).map(([name, type]) => reference(name, { type, value: name })),
      ]),
  },
  FindByInventoryPath: {
    run: (_, request) => {
      const path = request.textAt('inventoryPath') ?? '';
      if (path === `/${DATACENTER}`) return reference('returnval', { type: 'Datacenter', value: 'datacenter-1' });
      const [before, datastore] = path.split(`/${DATACENTER}/datastore/`);
      return before === '' && datastore
        ? reference('returnval', { type: 'Datastore', value: `datastore-${datastore}` })
        : [];
    },
  },
  FindByUuid: {
    run: (_, request) => reference('returnval', { type: 'VirtualMachine', value: `vm-${request.textAt('uuid')}` }),
  },
  RetrievePropertiesEx: {
    run: (state, request) => {
      if (request.textAt('specSet/propSet/type') === 'Datastore') return datastoresFrom(state, 0);
      const disks = [...state.disks.values()].filter(
        ({ vm }) => `vm-${vm}` === request.textAt('specSet/objectSet/obj'),
      );
      const devices = disks.map(({ id }) => element('VirtualDevice', volumeId('vDiskId', id), 'VirtualDisk'));
      return element('returnval', element('objects', element('propSet', element('val', devices))));
    },
  },
  ContinueRetrievePropertiesEx: { run: (state, request) => datastoresFrom(state, Number(request.textAt('token'))) },
  QueryVirtualDiskUuid: {
    run: (state, request) => {
      const disk = state.diskAt(request.textAt('name'));
      if (!disk) throw new Refusal('request', 'FileNotFound', `File ${request.textAt('name')} was not found`);
      const bytes = disk.uuid.replaceAll('-', '').match(/../g) ?? [];
      return field('returnval', `${bytes.slice(0, 8).join(' ')}-${bytes.slice(8).join(' ')}`);
    },
  },
  RetrieveVStorageObject: {
    run: (state, request) => {
      const disk = state.disks.get(request.textAt('id/id') ?? '');
      if (!disk?.firstClass) throw new Refusal('request', 'NotFound');
      return element('returnval', storageObject(disk));
    },
  },
};
