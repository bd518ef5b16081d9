import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../support/cluster.js';
import { CLAIM_FINALIZER, FINALIZER, NAMESPACE, isGreen } from '../volume-ownership/Volume.js';

/** Checks the invariants from outside, with only the API server and the simulator to go by. */
export class Observer {
  readonly violations = new Set<string>();
  /** How many times a volume was judged, and how many of those found its disk outside CNS. */
  judged = 0;
  judgedOut = 0;
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;

  constructor(
    readonly cluster: Cluster,
    readonly ids: string[],
  ) {
    this.#running = (async () => {
      while (!this.#stopping.signal.aborted) await Promise.all([this.#judge().catch(() => undefined), sleep(200)]);
    })();
  }

  async snapshot() {
    const { client, kind, dev } = this.cluster;
    const { items } = await client.list(kind('CsiVolumeInfo'), { namespace: NAMESPACE });
    const disks = await (await fetch(`${dev.info.simulator}/volumes`)).json();
    return {
      infos: new Map(items.map((info) => [info.spec.volumeID, info])),
      disks: new Map(disks.map((disk) => [disk.id, disk])),
    };
  }

  // An object that is the same before and after the look at CNS was in that state at that moment.
  async #judge() {
    const { infos, disks } = await this.snapshot();
    const { items: claims } = await this.cluster.client.list(this.cluster.kind('PersistentVolumeClaim'));
    const after = (await this.snapshot()).infos;
    for (const id of this.ids) {
      const [info, disk] = [infos.get(id), disks.get(id)];
      if (!disk || !info) this.violations.add(`${id} is lost`);
      if (!disk || !info || info.metadata.resourceVersion !== after.get(id)?.metadata.resourceVersion) continue;
      const held = info.metadata.finalizers?.includes(FINALIZER) && info.spec.diskPath === disk.diskPath;
      const claimHeld = claims
        .find(({ metadata }) => metadata.name === info.spec.pvcName)
        ?.metadata.finalizers.includes(CLAIM_FINALIZER);
      if (isGreen(info) && (disk.inCatalog || !held)) this.violations.add(`${id} shows a false green`);
      if (!disk.inCatalog && !(held && claimHeld))
        this.violations.add(`${id} is outside CNS without its finalizers or path`);
      this.judged += 1;
      this.judgedOut += Number(!disk.inCatalog);
    }
  }

  async stop() {
    this.#stopping.abort();
    await this.#running;
  }
}
