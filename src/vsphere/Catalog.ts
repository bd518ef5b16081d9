import { Batcher } from './Batcher.js';
import { type VolumeSpec, createSpec, volumeId } from './createSpec.js';
import { canonicalUuid } from './diskNames.js';
import { OutcomeUnknown, isFault, isMissingMethod } from './errors.js';
import type { Login, Session } from './Session.js';
import type { SoapCall } from './soap.js';
import { Tasks, mutate } from './Tasks.js';
import type { DiskType, UnregisterMethod } from './ways.js';
import { type Content, type Reference, type Xml, element, field, reference } from './xml.js';

const MAX_IDS_IN_A_QUERY = 1000;

export interface ListedVolume {
  volumeID: string;
  /** As the catalog last noted it. */
  diskPath: string | undefined;
  datastoreUrl: string | undefined;
  storagePolicyID: string | undefined;
  clusters: { id: string | undefined; flavor: string | undefined }[];
}

export interface UnregisterRecord {
  volumeID: string;
  diskPath: string | undefined;
  diskUUID: string | undefined;
}

function cns(method: string, content?: Content): SoapCall {
  return { service: 'vsan', method, target: { type: 'CnsVolumeManager', value: 'cns-volume-manager' }, content };
}

function recordOf(xml: Xml): UnregisterRecord {
  return {
    volumeID: xml.textAt('volumeId/id') ?? '',
    diskPath: xml.textAt('backingDiskPath'),
    diskUUID: canonicalUuid(xml.textAt('diskUUID')),
  };
}

function listedVolumeOf(xml: Xml): ListedVolume {
  const clusters = [...xml.all('metadata/containerCluster'), ...xml.all('metadata/containerClusterArray')];
  return {
    volumeID: xml.textAt('volumeId/id') ?? '',
    diskPath: xml.textAt('backingObjectDetails/backingDiskPath'),
    datastoreUrl: xml.textAt('datastoreUrl'),
    storagePolicyID: xml.textAt('storagePolicyId'),
    clusters: clusters.map((cluster) => ({ id: cluster.textAt('clusterId'), flavor: cluster.textAt('clusterFlavor') })),
  };
}

/** The Cloud Native Storage catalog of one vCenter. */
export class Catalog {
  readonly #session: Session;
  readonly #twoPhase = new WeakMap<Login, boolean>();
  readonly #tasks: Tasks;
  readonly #listed = new Batcher(
    async (ids, signal) => new Map((await this.query(ids, signal)).map((volume) => [volume.volumeID, volume])),
  );

  constructor(session: Session) {
    this.#session = session;
    this.#tasks = new Tasks(session);
  }

  /** The volume, if it is listed. */
  find(volumeID: string, signal: AbortSignal): Promise<ListedVolume | undefined> {
    return this.#listed.ask(volumeID, signal);
  }

  /** Those of the volumes that are listed. */
  async query(volumeIDs: readonly string[], signal: AbortSignal): Promise<ListedVolume[]> {
    const found: ListedVolume[] = [];
    for (let from = 0; from < volumeIDs.length; from += MAX_IDS_IN_A_QUERY) {
      const ids = volumeIDs.slice(from, from + MAX_IDS_IN_A_QUERY).map((id) => volumeId('volumeIds', id));
      found.push(...(await this.#matching(ids, ids.length > 1, signal)));
    }
    return found;
  }

  /** Every volume that is listed on one of these datastores, or on any if none is given. CNS has no query by path. */
  onDatastores(datastores: readonly Reference[], signal: AbortSignal): Promise<ListedVolume[]> {
    const criteria = datastores.map((datastore) => reference('datastores', datastore));
    return this.#matching(criteria, true, signal);
  }

  /** Where the disk is now, if the server has this call. */
  async livePath(volumeID: string, signal: AbortSignal): Promise<string | undefined> {
    try {
      const result = await this.#tasks.run(cns('CnsQueryVolumeInfo', volumeId('volumes', volumeID)), signal);
      return result?.textAt('volumeInfo/vStorageObject/config/backing/filePath');
    } catch (error) {
      if (isMissingMethod(error)) return undefined;
      throw error;
    }
  }

  /** Returns the ID under which the disk is listed, also if it already was. The caller must compare it. */
  async create(spec: VolumeSpec, signal: AbortSignal): Promise<string> {
    const { userName } = await this.#session.login();
    const id = await this.#change(cns('CnsCreateVolume', createSpec(spec, userName)), signal).then(
      (result) => result.textAt('volumeId/id'),
      async (error: unknown) => {
        const listedAs =
          isFault(error, 'CnsAlreadyRegisteredFault', 'CnsVolumeAlreadyExistsFault') &&
          error.detail?.textAt('volumeId/id');
        // An ID can be taken without being listed.
        if (!listedAs || (await this.query([listedAs], signal)).length === 0) throw error;
        return listedAs;
      },
    );
    if (!id) throw new OutcomeUnknown('CnsCreateVolume named no volume');
    return id;
  }

  /** Never deletes the disk. */
  async unregister(
    volumeID: string,
    method: UnregisterMethod,
    diskType: DiskType,
    signal: AbortSignal,
  ): Promise<UnregisterRecord> {
    const content =
      method === 'CnsDeleteVolume'
        ? [volumeId('volumeIds', volumeID), field('deleteDisk', false)]
        : element('unregisterSpec', [volumeId('volumeId', volumeID), field('targetVolumeType', diskType)]);
    return recordOf(await this.#change(cns(method, content), signal));
  }

  /** It is a success if the volume is there already. */
  async relocate(volumeID: string, datastore: Reference, signal: AbortSignal): Promise<void> {
    const spec = [volumeId('volumeId', volumeID), reference('datastore', datastore)];
    try {
      await this.#change(
        cns('CnsRelocateVolume', element('relocateSpecs', spec, 'CnsBlockVolumeRelocateSpec')),
        signal,
      );
    } catch (error) {
      if (!isFault(error, 'AlreadyExists')) throw error;
    }
  }

  async detach(volumeID: string, vm: Reference, signal: AbortSignal): Promise<void> {
    const spec = element('detachSpecs', [volumeId('volumeId', volumeID), reference('vm', vm)]);
    await this.#change(cns('CnsDetachVolume', spec), signal);
  }

  /** Destroys the data, as the CSI driver's DeleteVolume does. */
  async deleteWithDisk(volumeID: string, signal: AbortSignal): Promise<void> {
    await this.#change(cns('CnsDeleteVolume', [volumeId('volumeIds', volumeID), field('deleteDisk', true)]), signal);
  }

  /** Empty on a server without the two-phase calls. */
  async pending(signal: AbortSignal): Promise<UnregisterRecord[]> {
    const login = await this.#session.login();
    try {
      const reply = await this.#session.call(cns('CnsQueryPendingUnregisters'), signal);
      this.#twoPhase.set(login, true);
      return reply.all('returnval').map(recordOf);
    } catch (error) {
      if (!isMissingMethod(error)) throw error;
      this.#twoPhase.set(login, false);
      return [];
    }
  }

  async offersTwoPhase(signal: AbortSignal): Promise<boolean> {
    const login = await this.#session.login();
    if (!this.#twoPhase.has(login)) await this.pending(signal);
    return this.#twoPhase.get(login) === true;
  }

  async acknowledge(volumeID: string, signal: AbortSignal): Promise<void> {
    if (await this.offersTwoPhase(signal))
      await mutate(this.#session, cns('CnsAcknowledgeUnregister', volumeId('volumeIds', volumeID)), signal);
  }

  async #matching(criteria: Xml[], many: boolean, signal: AbortSignal): Promise<ListedVolume[]> {
    const found: ListedVolume[] = [];
    let cursor = many ? element('cursor', [field('offset', 0), field('limit', MAX_IDS_IN_A_QUERY)]) : undefined;
    do {
      const page: Xml = await this.#session.call(
        cns('CnsQueryVolume', element('filter', [criteria, cursor], 'CnsQueryFilter')),
        signal,
      );
      const volumes = page.all('returnval/volumes');
      found.push(...volumes.map(listedVolumeOf));
      const next = ['offset', 'limit', 'totalRecords'].map((name) =>
        field(name, page.textAt(`returnval/cursor/${name}`)),
      );
      cursor =
        volumes.length > 0 && Number(next[0]?.text) < Number(next[2]?.text) ? element('cursor', next) : undefined;
    } while (cursor);
    return found;
  }

  async #change(call: SoapCall, signal: AbortSignal): Promise<Xml> {
    const result = await this.#tasks.run(call, signal);
    if (!result) throw new OutcomeUnknown(`${call.method} ended with no result for the volume`);
    return result;
  }
}
