import { element, field, reference } from '../xml.js';
import { type Method, storageObject } from './cnsMethods.js';
import { ROOT_FOLDER, continueRetrieving, retrieveProperties } from './propertyCollector.js';
import { DATACENTER_ID, PROFILES, Refusal } from './state.js';

const SERVICES = {
  [ROOT_FOLDER]: 'Folder',
  propertyCollector: 'PropertyCollector',
  sessionManager: 'SessionManager',
  searchIndex: 'SearchIndex',
  virtualDiskManager: 'VirtualDiskManager',
  vStorageObjectManager: 'VcenterVStorageObjectManager',
};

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
    run: ({ datacenters: [home] }, request) => {
      const path = request.textAt('inventoryPath') ?? '';
      if (path === `/${home}`) return reference('returnval', { type: 'Datacenter', value: DATACENTER_ID });
      const [before, datastore] = path.split(`/${home}/datastore/`);
      return before === '' && datastore
        ? reference('returnval', { type: 'Datastore', value: `datastore-${datastore}` })
        : [];
    },
  },
  FindByUuid: {
    run: (_, request) => reference('returnval', { type: 'VirtualMachine', value: `vm-${request.textAt('uuid')}` }),
  },
  RetrievePropertiesEx: { run: retrieveProperties },
  ContinueRetrievePropertiesEx: { run: continueRetrieving },
  QueryVirtualDiskUuid: {
    run: (state, request) => {
      if (request.textAt('datacenter') !== DATACENTER_ID) throw new Refusal('request', 'InvalidDatastore');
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
