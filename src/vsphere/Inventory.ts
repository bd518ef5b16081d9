import { volumeId } from './createSpec.js';
import {
  type ChosenDatacenters,
  type Datacenter,
  chooseDatacenters,
  datacentersIn,
  describe,
  propertyOf,
} from './datacenters.js';
import { canonicalUuid, parseDiskPath, sameDatastore } from './diskNames.js';
import { UnusableError, isFault } from './errors.js';
import { firstFound } from './firstFound.js';
import { type Session, serviceOf } from './Session.js';
import { type Content, type Reference, type Xml, element, field, reference, referenceIn } from './xml.js';

/** How long the list of datacenters is cached. No lookup is safe from a rename just after it, so this adds little risk. */
const TRUST_DATACENTER_MS = 5000;

export interface FoundDisk {
  /** The inventory path. */
  datacenter: string;
  uuid: string | undefined;
}

interface Datastore {
  reference: Reference;
  name: string | undefined;
  url: string | undefined;
}

/** Datacenters, datastores, VMs and disk files of one vCenter. */
export class Inventory {
  readonly #session: Session;
  #chosen: { datacenters: ChosenDatacenters; at: number } | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  /** The configured datacenters. Fails if there is not one, as every disk would then seem gone. */
  async datacenters(signal: AbortSignal): Promise<ChosenDatacenters> {
    const at = performance.now();
    if (this.#chosen && at - this.#chosen.at < TRUST_DATACENTER_MS) return this.#chosen.datacenters;
    // Only folders are opened, so nothing inside a datacenter is read.
    const name = field('name', 'folders');
    const throughFolders = element(
      'selectSet',
      [name, field('type', 'Folder'), field('path', 'childEntity'), element('selectSet', name)],
      'TraversalSpec',
    );
    const from = [reference('obj', serviceOf(await this.#session.login(), 'rootFolder')), throughFolders];
    const all = datacentersIn(await this.#retrieve(['Folder', 'Datacenter'], ['name', 'parent'], from, signal));
    const { datacenters: items, host } = this.#session.config;
    const datacenters = chooseDatacenters(items, all);
    if (all.length === 0) throw new UnusableError(`vCenter ${host} shows this user no datacenter`);
    if (datacenters.found.length === 0) {
      throw new UnusableError(
        `vCenter ${host} has none of the datacenters: ${datacenters.problems.join('; ')}. It has ${describe(all)}`,
      );
    }
    this.#chosen = { datacenters, at };
    return datacenters;
  }

  /**
   * The first configured datacenter that has this disk at this path. Datastore names are unique only within one, so
   * the same path can lead to different disks. Either the UUID or the datastore's URL tells them apart.
   */
  async findDisk(
    diskPath: string,
    signal: AbortSignal,
    known: { uuid?: string | undefined; datastoreUrl?: string | undefined } = {},
  ): Promise<FoundDisk | undefined> {
    parseDiskPath(diskPath);
    const { found } = await this.datacenters(signal);
    const home = known.datastoreUrl && found.length > 1 && (await this.#findByUrl(known.datastoreUrl, signal));
    return firstFound(home ? [home.datacenter] : found, async (datacenter) => {
      try {
        const reply = await this.#call(
          'virtualDiskManager',
          'QueryVirtualDiskUuid',
          [field('name', diskPath.trim()), reference('datacenter', datacenter.reference)],
          signal,
        );
        const uuid = canonicalUuid(reply.textAt('returnval'));
        return !known.uuid || uuid === canonicalUuid(known.uuid) ? { datacenter: datacenter.path, uuid } : undefined;
      } catch (error) {
        if (isFault(error, 'FileNotFound', 'InvalidDatastore', 'InvalidDatastorePath', 'NotFound')) return undefined;
        throw error;
      }
    });
  }

  /** The datastores of this name, in any folder, in the order of the configured datacenters. */
  async findDatastores(name: string, signal: AbortSignal): Promise<Reference[]> {
    const { found } = await this.datacenters(signal);
    const datastores = await Promise.all(found.map((datacenter) => this.#datastoresOf(datacenter, signal)));
    return datastores.flat().flatMap((datastore) => (datastore.name === name ? [datastore.reference] : []));
  }

  /** Where a first-class disk is now, if it is still on the datastore that the catalog noted. */
  async livePath(volumeID: string, notedPath: string, signal: AbortSignal): Promise<string | undefined> {
    for (const datastore of await this.findDatastores(parseDiskPath(notedPath).datastore, signal)) {
      try {
        const reply = await this.#call(
          'vStorageObjectManager',
          'RetrieveVStorageObject',
          [volumeId('id', volumeID), reference('datastore', datastore)],
          signal,
        );
        return reply.textAt('returnval/config/backing/filePath');
      } catch (error) {
        if (!isFault(error, 'NotFound')) throw error;
      }
    }
    return undefined;
  }

  /** The datastore with this URL, in any folder of a configured datacenter. */
  async findDatastoreByUrl(url: string, signal: AbortSignal): Promise<Reference | undefined> {
    return (await this.#findByUrl(url, signal))?.datastore.reference;
  }

  async findVm(instanceUuid: string, signal: AbortSignal): Promise<Reference | undefined> {
    const search = [field('uuid', instanceUuid), field('vmSearch', true), field('instanceUuid', true)];
    return referenceIn((await this.#call('searchIndex', 'FindByUuid', search, signal)).first('returnval'));
  }

  async hasDisk(vm: Reference, volumeID: string, signal: AbortSignal): Promise<boolean> {
    const [found] = await this.#retrieve(['VirtualMachine'], ['config.hardware.device'], reference('obj', vm), signal);
    return found?.all('propSet/val/VirtualDevice/vDiskId/id').some(({ text }) => text === volumeID) === true;
  }

  async #findByUrl(
    url: string,
    signal: AbortSignal,
  ): Promise<{ datacenter: Datacenter; datastore: Datastore } | undefined> {
    return firstFound((await this.datacenters(signal)).found, async (datacenter) => {
      const datastore = (await this.#datastoresOf(datacenter, signal)).find((it) => sameDatastore(it.url, url));
      return datastore && { datacenter, datastore };
    });
  }

  async #datastoresOf(datacenter: Datacenter, signal: AbortSignal): Promise<Datastore[]> {
    const toDatastores = element(
      'selectSet',
      [field('type', 'Datacenter'), field('path', 'datastore')],
      'TraversalSpec',
    );
    const from = [reference('obj', datacenter.reference), field('skip', true), toDatastores];
    return (await this.#retrieve(['Datastore'], ['name', 'summary.url'], from, signal)).map((object) => ({
      reference: { type: 'Datastore', value: object.textAt('obj') ?? '' },
      name: propertyOf(object, 'name'),
      url: propertyOf(object, 'summary.url'),
    }));
  }

  /** These properties of the objects of these types that `from` leads to. */
  async #retrieve(types: string[], properties: string[], from: Content, signal: AbortSignal): Promise<Xml[]> {
    const pathSet = properties.map((property) => field('pathSet', property));
    const specSet = element('specSet', [
      types.map((type) => element('propSet', [field('type', type), pathSet])),
      element('objectSet', from),
    ]);
    const objects: Xml[] = [];
    let page = await this.#call('propertyCollector', 'RetrievePropertiesEx', [specSet, element('options')], signal);
    for (;;) {
      objects.push(...page.all('returnval/objects'));
      const token = field('token', page.textAt('returnval/token'));
      if (!token) return objects;
      page = await this.#call('propertyCollector', 'ContinueRetrievePropertiesEx', token, signal);
    }
  }

  async #call(service: string, method: string, content: Content, signal: AbortSignal): Promise<Xml> {
    return this.#session.call(
      { service: 'vim25', method, target: serviceOf(await this.#session.login(), service), content },
      signal,
    );
  }
}
