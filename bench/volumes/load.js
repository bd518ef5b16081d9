// vm-operator's part: it edits spec.vms, and watches for the answer.
import { setTimeout as sleep } from 'node:timers/promises';
import { constants } from '../../dist/lib/generated/controllers/volume-ownership.js';
import { inParallel } from './Site.js';

/** Volumes in mid-cycle. Three for each worker, so that no queue runs dry. */
export const IN_FLIGHT = 30;
const PATIENCE_MS = 60_000;

export function setVms(site, { info }, vms) {
  return site.client.patch(site.infos, info, { spec: { vms } }, { fieldManager: 'vm-operator' });
}

function isGreen({ metadata, status }) {
  return (
    status.ownership === 'VMManaged' && status.phase === 'Succeeded' && status.observedGeneration >= metadata.generation
  );
}

function isBack({ metadata, status }) {
  return (
    status.ownership === 'CSIManaged' &&
    status.phase === 'Succeeded' &&
    !metadata.finalizers?.includes(constants.cviFinalizer)
  );
}

/** Takes each volume to a VM and back. Gives the cycles a second, and the milliseconds from each edit to its green signal. */
export async function cycle(site, volumes, { width = IN_FLIGHT, pauseMs = 0, comeBack = true } = {}) {
  const [waiting, stop, greenMs] = [new Map(), new AbortController(), []];
  const { namespace } = site.infos;
  const { version } = await site.client.list(site.infos, { namespace, fieldSelector: 'metadata.name=none' });
  const onEvent = ({ object }) => waiting.get(object.metadata.name)?.(object);
  const watching = site.client
    .watch(site.infos, version, { namespace, signal: stop.signal }, onEvent)
    .catch(() => undefined);
  const edit = async (volume, vms, isAnswer) => {
    let timer;
    const answered = new Promise((resolve, reject) => {
      waiting.set(
        volume.info.name,
        (object) => (object.spec.vms?.length ?? 0) === vms.length && isAnswer(object) && resolve(),
      );
      timer = setTimeout(() => reject(new Error(`no answer for ${volume.info.name}`)), PATIENCE_MS);
    });
    await Promise.all([setVms(site, volume, vms), answered]).finally(() => clearTimeout(timer));
  };
  const began = performance.now();
  try {
    await inParallel(volumes, width, async (volume) => {
      const edited = performance.now();
      await edit(volume, [{ vmName: 'vm' }], isGreen);
      greenMs.push(performance.now() - edited);
      if (pauseMs) await sleep(pauseMs);
      if (comeBack) await edit(volume, [], isBack);
      if (pauseMs) await sleep(pauseMs);
    });
    return { perSecond: volumes.length / ((performance.now() - began) / 1000), greenMs };
  } finally {
    stop.abort();
    await watching;
  }
}
