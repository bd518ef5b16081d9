import { type EffectContext, EffectFault, type Logger } from 'kube-interlock';
import type { Backing } from '../../vsphere/createSpec.js';
import { folderUrl, parseDiskPath } from '../../vsphere/diskNames.js';
import { TransportError, UnusableError, VCenterFault } from '../../vsphere/errors.js';
import { findListed } from '../../vsphere/findListed.js';
import { firstFound } from '../../vsphere/firstFound.js';
import type { VCenter, VSphere } from '../../vsphere/VSphere.js';
import { type DiskType, type UnregisterMethod, chooseMethod, keepsVolumeID } from '../../vsphere/ways.js';
import type * as cns from '../../../generated/controllers/volume-ownership.js';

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
      const found = await findListed(this.#vSphere.vCenters(), volumeID, signal);
      if (!found) throw new UnusableError('NotFound: CNS does not list the volume');
      const { vCenter, volume } = found;
      const diskType = this.#settings.targetVolumeType;
      await this.#methodFor(vCenter, diskType, signal);
      const diskPath =
        (await vCenter.catalog.livePath(volumeID, signal)) ??
        (volume.diskPath && ((await vCenter.inventory.livePath(volumeID, volume.diskPath, signal)) ?? volume.diskPath));
      if (!diskPath) throw new UnusableError('vCenter does not say where the disk is');
      // A disk that cannot be found by its path now could not be put back by it later.
      const disk = await vCenter.inventory.findDisk(diskPath, signal, { datastoreUrl: volume.datastoreUrl });
      if (!disk) throw new UnusableError(`no configured datacenter has a disk at ${diskPath}`);
      // A Supervisor's volume may be listed for a guest cluster too.
      const ours = this.#vSphere.config.knownClusterIDs.flatMap((known) =>
        volume.clusters.filter(({ id }) => id === known),
      );
      const cluster = ours[0] ?? volume.clusters[0];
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
    return declaring(async () => (await findListed(this.#vSphere.vCenters(vCenter), volumeID, signal)) !== undefined);
  }

  diskExists(input: cns.CnsDiskExistsInput, { signal }: EffectContext): Promise<boolean> {
    return declaring(async () => (await this.#findFile(input, signal)) !== undefined);
  }

  listedAs(input: cns.CnsListedAsInput, { signal }: EffectContext): Promise<string> {
    const diskPath = input.diskPath.trim();
    const askOne = async ({ catalog, inventory }: VCenter): Promise<string | undefined> => {
      // If this user cannot see the datastore, the whole catalog is read.
      const datastores = await inventory.findDatastores(parseDiskPath(diskPath).datastore, signal);
      for (const { volumeID, diskPath: notedPath } of await catalog.onDatastores(datastores, signal)) {
        if (notedPath !== diskPath) continue;
        // Either disk may have been moved since its path was noted, and its file name used again.
        const livePath = (await catalog.livePath(volumeID, signal)) ?? diskPath;
        if (livePath === diskPath && (await inventory.findDisk(diskPath, signal, { uuid: input.diskUUID })))
          return volumeID;
      }
      return undefined;
    };
    return declaring(async () => (await firstFound(this.#vSphere.vCenters(input.vCenter), askOne)) ?? '');
  }

  survey({ volumeIDs }: cns.CnsSurveyInput, { signal }: EffectContext): Promise<cns.CnsSurveyOutput> {
    return declaring(async () => {
      const { found, whole } = await this.#askEach(({ catalog }) => catalog.query(volumeIDs, signal));
      const listed = new Set(found.map(({ volumeID }) => volumeID));
      return volumeIDs
        .map((volumeID) => ({ volumeID, listed: listed.has(volumeID) }))
        .filter((item) => whole || item.listed);
    });
  }

  listPending(
    { volumeID, vCenter }: cns.CnsListPendingInput,
    { signal }: EffectContext,
  ): Promise<cns.CnsListPendingOutput> {
    const recordsOf = async ({ host, catalog }: VCenter): Promise<cns.CnsListPendingOutput> =>
      (await catalog.pending(signal)).map((record) => ({ ...record, vCenter: host }));
    return declaring(async () => {
      if (volumeID !== undefined) {
        return (await Promise.all(this.#vSphere.vCenters(vCenter).map(recordsOf)))
          .flat()
          .filter((record) => record.volumeID === volumeID);
      }
      const { found } = await this.#askEach(recordsOf);
      // Once an orphan's record is acknowledged, this line is the last note of where its disk is.
      for (const record of found) this.#log.info({ ...record }, 'CNS has a pending unregister');
      return found;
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

  async #backingOf(input: cns.CnsRegisterInput, signal: AbortSignal): Promise<{ vCenter: VCenter; backing: Backing }> {
    const { volumeID, diskPath, diskType } = input;
    const byID: Backing = { form: 'fcd', volumeID };
    const [sole, other] = this.#vSphere.vCenters(input.vCenter);
    if (diskType === 'FCD' && sole && !other) return { vCenter: sole, backing: byID };
    if (!diskPath) throw new UnusableError('the path of the disk is unknown; set spec.diskPath');
    const found = await this.#findFile({ ...input, diskPath }, signal);
    if (!found) {
      throw new UnusableError(
        `FileNotFound: this volume has no disk at ${diskPath}. If it has moved, correct spec.diskPath. ` +
          'If it is gone for good, delete this object and then remove its finalizer',
      );
    }
    const { vCenter, datacenter } = found;
    // By its URL, an older server would give the disk a new ID. By its ID, the worst is a refusal.
    if (diskType === 'FCD' || !keepsVolumeID((await vCenter.session.login()).apiVersion))
      return { vCenter, backing: byID };
    return {
      vCenter,
      backing: { form: 'vmdk', volumeID, url: folderUrl(vCenter.session.config, datacenter, diskPath) },
    };
  }

  /** For the sweeps, which one vCenter that is down must not stop. Fails only if none answers. */
  async #askEach<T>(ask: (vCenter: VCenter) => Promise<T[]>): Promise<{ found: T[]; whole: boolean }> {
    const answers = await Promise.allSettled(this.#vSphere.vCenters().map(ask));
    const failures = answers.flatMap((answer) => (answer.status === 'rejected' ? [answer.reason as Error] : []));
    if (failures[0] && failures.length === answers.length) throw failures[0];
    for (const { message } of failures) this.#log.warn({ error: message }, 'sweeping without one vCenter');
    return {
      found: answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : [])),
      whole: failures.length === 0,
    };
  }

  /** A storage vMotion reuses file names, so the path alone may lead to another volume's disk. */
  async #findFile(
    { diskPath, diskUUID, vCenter: host }: cns.CnsDiskExistsInput,
    signal: AbortSignal,
  ): Promise<{ vCenter: VCenter; datacenter: string } | undefined> {
    return firstFound(this.#vSphere.vCenters(host), async (vCenter) => {
      const disk = await vCenter.inventory.findDisk(diskPath, signal, { uuid: diskUUID });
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
    const { clusterID, supervisorID } = this.#vSphere.config;
    // Version 0.1.0 saved and registered supervisor-id without its prefix, and the driver does not look under that.
    const id = reported && reported !== supervisorID ? reported : clusterID;
    if (!id)
      throw new UnusableError('neither CNS nor the vSphere config (cluster-id or supervisor-id) names the cluster');
    return id;
  }
}
