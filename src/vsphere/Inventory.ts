import { volumeId } from './createSpec.js';
import { canonicalUuid, parseDiskPath, sameDatastore } from './diskNames.js';
import { UnusableError, isFault } from './errors.js';
import { type Session, serviceOf } from './Session.js';
import { type Content, type Reference, type Xml, element, field, reference, referenceIn } from './xml.js';

/** A datacenter that is renamed this soon before a hand-over could as well be renamed just after it. */
const TRUST_DATACENTER_MS = 5000;

export interface FoundDisk {
  datacenter: string;
  uuid: string | undefined;
}

/** Datacenters, datastores, VMs and disk files of one vCenter. */
export class Inventory {
  readonly #session: Session;
  readonly #knownDatacenters = new Map<string, { found: Reference; at: number }>();

  constructor(session: Session) {
    this.#session = session;
  }

  /** The first configured datacenter that has this disk at this path. Datastore names are unique only within one. */
  async findDisk(diskPath: string, signal: AbortSignal, wantedUuid?: string): Promise<FoundDisk | undefined> {
    parseDiskPath(diskPath);
    let searched = false;
    for (const datacenter of this.#datacenters()) {
      const found = await this.#findDatacenter(datacenter, signal);
      if (!found) continue;
      searched = true;
      try {
        const reply = await this.#call(
          'virtualDiskManager',
          'QueryVirtualDiskUuid',
          [field('name', diskPath.trim()), reference('datacenter', found)],
          signal,
        );
        const uuid = canonicalUuid(reply.textAt('returnval'));
        if (!wantedUuid || uuid === canonicalUuid(wantedUuid)) return { datacenter, uuid };
      } catch (error) {
        if (!isFault(error, 'FileNotFound', 'InvalidDatastore', 'InvalidDatastorePath', 'NotFound')) throw error;
      }
    }
    if (searched) return undefined;
    throw new UnusableError(
      `vCenter ${this.#session.config.host} has none of the datacenters ${this.#datacenters().join(', ')}`,
    );
  }

  /** The datastores of this name, in the order of the configured datacenters. One in a folder is not found. */
  async findDatastores(name: string, signal: AbortSignal): Promise<Reference[]> {
    const found = await Promise.all(
      this.#datacenters().map((datacenter) => this.#find(`${datacenter}/datastore/${name}`, signal)),
    );
    return found.filter((datastore) => datastore !== undefined);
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
    const toDatastores = element(
      'selectSet',
      [field('type', 'Datacenter'), field('path', 'datastore')],
      'TraversalSpec',
    );
    for (const name of this.#datacenters()) {
      const datacenter = await this.#findDatacenter(name, signal);
      if (!datacenter) continue;
      const from = [reference('obj', datacenter), field('skip', true), toDatastores];
      const datastores = await this.#retrieve('Datastore', 'summary.url', from, signal);
      const found = datastores.find((datastore) => sameDatastore(datastore.textAt('propSet/val'), url));
      if (found) return referenceIn(found.first('obj'));
    }
    return undefined;
  }

  async findVm(instanceUuid: string, signal: AbortSignal): Promise<Reference | undefined> {
    const search = [field('uuid', instanceUuid), field('vmSearch', true), field('instanceUuid', true)];
    return referenceIn((await this.#call('searchIndex', 'FindByUuid', search, signal)).first('returnval'));
  }

  async hasDisk(vm: Reference, volumeID: string, signal: AbortSignal): Promise<boolean> {
    const [found] = await this.#retrieve('VirtualMachine', 'config.hardware.device', reference('obj', vm), signal);
    return found?.all('propSet/val/VirtualDevice/vDiskId/id').some(({ text }) => text === volumeID) === true;
  }

  /** One property of the objects that `from` leads to. */
  async #retrieve(type: string, property: string, from: Content, signal: AbortSignal): Promise<Xml[]> {
    const specSet = element('specSet', [
      element('propSet', [field('type', type), field('pathSet', property)]),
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

  #datacenters(): readonly string[] {
    const { datacenters, host } = this.#session.config;
    if (datacenters.length === 0) throw new UnusableError(`the vSphere config names no datacenters for ${host}`);
    return datacenters;
  }

  async #findDatacenter(name: string, signal: AbortSignal): Promise<Reference | undefined> {
    const [known, at] = [this.#knownDatacenters.get(name), performance.now()];
    if (known && at - known.at < TRUST_DATACENTER_MS) return known.found;
    const found = await this.#find(name, signal);
    if (found) this.#knownDatacenters.set(name, { found, at });
    return found;
  }

  async #find(path: string, signal: AbortSignal): Promise<Reference | undefined> {
    const reply = await this.#call(
      'searchIndex',
      'FindByInventoryPath',
      field('inventoryPath', `/${path.replace(/^\//, '')}`),
      signal,
    );
    return referenceIn(reply.first('returnval'));
  }

  async #call(service: string, method: string, content: Content, signal: AbortSignal): Promise<Xml> {
    return this.#session.call(
      { service: 'vim25', method, target: serviceOf(await this.#session.login(), service), content },
      signal,
    );
  }
}
