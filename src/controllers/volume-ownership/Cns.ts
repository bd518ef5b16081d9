import { type EffectContext, EffectFault, type Logger } from 'kube-interlock';
import type * as cns from '../../../generated/controllers/volume-ownership.js';
import type { ListedVolume } from '../../vsphere/Catalog.js';
import type { Backing } from '../../vsphere/createSpec.js';
import { folderUrl } from '../../vsphere/diskNames.js';
import { TransportError, UnusableError, VCenterFault } from '../../vsphere/errors.js';
import type { VCenter, VSphere } from '../../vsphere/VSphere.js';
import { type DiskType, type UnregisterMethod, chooseMethod } from '../../vsphere/ways.js';

/** Turns the errors after which nothing has changed into declared faults. Any other leaves the outcome open. */
async function declaring<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof VCenterFault) throw new EffectFault<cns.CnsFault>('Refused', error.message);
    if (error instanceof TransportError) throw new EffectFault<cns.CnsFault>('Unreachable', error.message);
    if (error instanceof UnusableError) throw new EffectFault<cns.CnsFault>('Unusable', error.message);
    throw error;
  }
}

/** The effects of `schema/volume-ownership/cns.yaml`. */
export class Cns implements cns.CnsEffects {
  readonly #vSphere: VSphere;
  readonly #settings: cns.VolumeOwnershipSettings;
  readonly #log: Logger;

  constructor(vSphere: VSphere, settings: cns.VolumeOwnershipSettings, log: Logger) {
    this.#vSphere = vSphere;
    this.#settings = settings;
    this.#log = log;
  }

  locate({ volumeID }: cns.CnsLocateInput, { signal }: EffectContext): Promise<cns.CnsLocateOutput> {
    return declaring(async () => {
      const found = await this.#findListed(volumeID, undefined, signal);
      if (!found) throw new UnusableError('NotFound: CNS does not list the volume');
      const { vCenter, volume } = found;
      const diskType = this.#settings.targetVolumeType;
      await this.#methodFor(vCenter, diskType, signal);
      const diskPath =
        (await vCenter.catalog.livePath(volumeID, signal)) ??
        (volume.diskPath && ((await vCenter.inventory.livePath(volumeID, volume.diskPath, signal)) ?? volume.diskPath));
      if (!diskPath) throw new UnusableError('vCenter does not say where the disk is');
      // A disk that cannot be found by its path now could not be put back by it later.
      const disk = await vCenter.inventory.findDisk(diskPath, signal);
      if (!disk) throw new UnusableError(`no configured datacenter has a disk at ${diskPath}`);
      const cluster = volume.clusters.find(({ id }) => id === this.#vSphere.config.clusterID) ?? volume.clusters[0];
      const clusterID = this.#clusterID(cluster?.id);
      const { storagePolicyID } = volume;
      return {
        vCenter: vCenter.host,
        diskPath,
        diskUUID: disk.uuid,
        diskType,
        storagePolicyID,
        clusterID,
        clusterFlavor: cluster?.flavor,
      };
    });
  }

  isListed({ volumeID, vCenter }: cns.CnsIsListedInput, { signal }: EffectContext): Promise<boolean> {
    return declaring(async () => (await this.#findListed(volumeID, vCenter, signal)) !== undefined);
  }

  diskExists({ diskPath, vCenter }: cns.CnsDiskExistsInput, { signal }: EffectContext): Promise<boolean> {
    return declaring(async () => (await this.#findFile(diskPath, vCenter, signal)) !== undefined);
  }

  survey({ volumeIDs }: cns.CnsSurveyInput, { signal }: EffectContext): Promise<cns.CnsSurveyOutput> {
    return declaring(async () => {
      const found = await Promise.all(this.#vSphere.vCenters().map(({ catalog }) => catalog.query(volumeIDs, signal)));
      const listed = new Set(found.flat().map(({ volumeID }) => volumeID));
      return volumeIDs.map((volumeID) => ({ volumeID, listed: listed.has(volumeID) }));
    });
  }

  listPending(
    { volumeID, vCenter }: cns.CnsListPendingInput,
    { signal }: EffectContext,
  ): Promise<cns.CnsListPendingOutput> {
    return declaring(async () => {
      const lists = this.#vSphere
        .vCenters(vCenter)
        .map(async ({ host, catalog }) =>
          (await catalog.pending(signal)).map((record) => ({ ...record, vCenter: host })),
        );
      const records = (await Promise.all(lists)).flat();
      if (volumeID !== undefined) return records.filter((record) => record.volumeID === volumeID);
      // Once an orphan's record is acknowledged, this line is the last note of where its disk is.
      for (const record of records) this.#log.info(record, 'CNS has a pending unregister');
      return records;
    });
  }

  unregister(
    { volumeID, vCenter: host, diskType }: cns.CnsUnregisterInput,
    { signal }: EffectContext,
  ): Promise<cns.CnsUnregisterOutput> {
    return declaring(async () => {
      const vCenter = this.#vSphere.vCenters(host)[0] as VCenter;
      const { diskPath, diskUUID } = await vCenter.catalog.unregister(
        volumeID,
        await this.#methodFor(vCenter, diskType, signal),
        diskType,
        signal,
      );
      return { diskPath, diskUUID };
    });
  }

  acknowledge({ volumeID, vCenter }: cns.CnsAcknowledgeInput, { signal }: EffectContext): Promise<void> {
    return declaring(async () => {
      for (const { catalog } of this.#vSphere.vCenters(vCenter)) await catalog.acknowledge(volumeID, signal);
    });
  }

  register(input: cns.CnsRegisterInput, { signal }: EffectContext): Promise<string> {
    return declaring(async () => {
      const { vCenter, backing } = await this.#backingOf(input, signal);
      const { clusterDistribution: distribution } = this.#vSphere.config;
      const cluster = { id: this.#clusterID(input.clusterID), flavor: input.clusterFlavor || 'WORKLOAD', distribution };
      return vCenter.catalog.create(
        { backing, cluster, storagePolicyID: input.storagePolicyID, pv: input.pv, claim: input.claim },
        signal,
      );
    });
  }

  async #backingOf(
    { volumeID, vCenter: host, diskPath, diskType }: cns.CnsRegisterInput,
    signal: AbortSignal,
  ): Promise<{ vCenter: VCenter; backing: Backing }> {
    const [sole, other] = this.#vSphere.vCenters(host);
    if (diskType === 'FCD' && sole && !other) return { vCenter: sole, backing: { form: 'fcd', volumeID } };
    if (!diskPath) throw new UnusableError('the path of the disk is unknown; set spec.diskPath');
    const found = await this.#findFile(diskPath, host, signal);
    if (!found)
      throw new UnusableError(`FileNotFound: there is no disk at ${diskPath}; if it has moved, correct spec.diskPath`);
    const { vCenter, datacenter } = found;
    const url = folderUrl(vCenter.session.config, datacenter, diskPath);
    return { vCenter, backing: diskType === 'FCD' ? { form: 'fcd', volumeID } : { form: 'vmdk', volumeID, url } };
  }

  async #findListed(
    volumeID: string,
    host: string | undefined,
    signal: AbortSignal,
  ): Promise<{ vCenter: VCenter; volume: ListedVolume } | undefined> {
    return firstFound(this.#vSphere.vCenters(host), async (vCenter) => {
      const volume = (await vCenter.catalog.query([volumeID], signal)).find((listed) => listed.volumeID === volumeID);
      return volume && { vCenter, volume };
    });
  }

  async #findFile(
    diskPath: string,
    host: string | undefined,
    signal: AbortSignal,
  ): Promise<{ vCenter: VCenter; datacenter: string } | undefined> {
    return firstFound(this.#vSphere.vCenters(host), async (vCenter) => {
      const disk = await vCenter.inventory.findDisk(diskPath, signal);
      return disk && { vCenter, datacenter: disk.datacenter };
    });
  }

  async #methodFor({ session, catalog }: VCenter, diskType: DiskType, signal: AbortSignal): Promise<UnregisterMethod> {
    const twoPhase = await catalog.offersTwoPhase(signal);
    return chooseMethod(
      { apiVersion: (await session.login()).apiVersion, twoPhase },
      this.#settings.unregisterWith,
      diskType,
    );
  }

  #clusterID(reported: string | undefined): string {
    const id = reported || this.#vSphere.config.clusterID;
    if (!id) throw new UnusableError('neither CNS nor the vSphere config (cluster-id) names the cluster');
    return id;
  }
}

/** One vCenter that is down does not hide what another has. But "nowhere" takes an answer from all of them. */
async function firstFound<T>(
  vCenters: readonly VCenter[],
  find: (vCenter: VCenter) => Promise<T | undefined>,
): Promise<T | undefined> {
  const failures: unknown[] = [];
  for (const vCenter of vCenters) {
    const found = await find(vCenter).catch((error: unknown) => void failures.push(error));
    if (found) return found;
  }
  if (failures.length > 0) throw failures[0];
  return undefined;
}
