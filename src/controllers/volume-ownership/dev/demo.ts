import { type Demo, type DevContext, waitFor } from 'kube-interlock/dev';
import { constants } from '../../../../generated/controllers/volume-ownership.js';
import type { CsiVolumeInfo } from '../../../../generated/resources/CsiVolumeInfo.js';
import type { PersistentVolume } from '../../../../generated/resources/PersistentVolume.js';
import type { PersistentVolumeClaim } from '../../../../generated/resources/PersistentVolumeClaim.js';

const CLAIM = { namespace: 'default', name: 'demo' };

type Disk = { id: string; diskPath: string; inCatalog: boolean; pending: boolean };

function restsAs(ownership: string, { metadata, status }: CsiVolumeInfo): boolean {
  return (
    status?.ownership === ownership && status.phase === 'Succeeded' && status.observedGeneration === metadata.generation
  );
}

function isHeld({ metadata }: CsiVolumeInfo): boolean {
  return metadata.finalizers?.includes(constants.cviFinalizer) === true;
}

async function refusalOf(attempt: Promise<unknown>): Promise<string> {
  const message = await attempt.then(
    () => 'it was allowed',
    (error: Error) => error.message,
  );
  if (!message.includes('VM-managed')) throw new Error(`expected a guard to refuse, but: ${message}`);
  return message.replace(/^.*denied the request: /, '');
}

/** Plays a user and vm-operator, and reports only what it reads back from the API server and the simulator. */
export async function runDemo(
  { say, kill, restart }: Demo,
  { client, resource, signal }: DevContext,
  simulator: string,
): Promise<void> {
  const [claims, infos] = [resource('PersistentVolumeClaim'), resource('CsiVolumeInfo')];

  say('1. A user makes a claim.');
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await client.create(claims, { apiVersion: 'v1', kind: claims.kind, metadata: CLAIM, spec });
  const pvName = await waitFor(
    'the claim to bind',
    async () => (await client.get<PersistentVolumeClaim>(claims, CLAIM))?.spec.volumeName,
    { signal },
  );
  const volumeID =
    (await client.get<PersistentVolume>(resource('PersistentVolume'), { name: pvName }))?.spec.csi?.volumeHandle ?? '';
  const name = { namespace: infos.namespace, name: constants.cviPrefix + volumeID };

  const observe = async (what: string, holds: (info: CsiVolumeInfo, disk: Disk) => boolean): Promise<void> => {
    const look = async (): Promise<string | false> => {
      const info = await client.get<CsiVolumeInfo>(infos, name);
      const disk = ((await (await fetch(`${simulator}/volumes`)).json()) as Disk[]).find(({ id }) => id === volumeID);
      if (!info || !disk || !holds(info, disk)) return false;
      const catalog = disk.inCatalog ? 'in CNS' : `out of CNS${disk.pending ? ', unacknowledged' : ''}`;
      return `${info.status?.ownership}, ${isHeld(info) ? 'finalizer on' : 'no finalizer'}, disk ${catalog}`;
    };
    say(`   ${what}: ${await waitFor(`this step (${what})`, look, { signal })}`);
  };
  const withCsi = (info: CsiVolumeInfo, disk: Disk): boolean =>
    restsAs('CSIManaged', info) && !isHeld(info) && disk.inCatalog && !disk.pending;
  const withVm = (info: CsiVolumeInfo, disk: Disk): boolean =>
    restsAs('VMManaged', info) &&
    isHeld(info) &&
    info.spec.diskPath === disk.diskPath &&
    !disk.inCatalog &&
    !disk.pending;
  const setVms = (...vms: string[]): Promise<unknown> =>
    client.patch(infos, name, { spec: { vms: vms.map((vmName) => ({ vmName })) } });
  await observe(name.name, withCsi);

  say('2. A VM attaches the volume.');
  await setVms('vm-1');
  await observe('green', withVm);

  say('3. The user tries to delete the claim, and to snapshot it.');
  say(`   refused: ${await refusalOf(client.delete(claims, CLAIM))}`);
  const snapshots = resource('VolumeSnapshot');
  const snapshot = {
    apiVersion: snapshots.apiVersion,
    kind: snapshots.kind,
    metadata: CLAIM,
    spec: { source: { persistentVolumeClaimName: CLAIM.name } },
  };
  say(`   refused: ${await refusalOf(client.create(snapshots, snapshot))}`);

  say('4. The VM detaches it.');
  await setVms();
  await observe('given back', withCsi);

  say('5. A second VM attaches it, and the controller gets SIGKILL just after the disk has left CNS.');
  const stall = { method: 'CnsAcknowledgeUnregister', volumeID, delayMs: 3_600_000 };
  await fetch(`${simulator}/faults`, { method: 'POST', body: JSON.stringify(stall) });
  await setVms('vm-2');
  const stalled = async (): Promise<boolean> =>
    ((await (await fetch(`${simulator}/calls/${volumeID}`)).json()) as { method: string }[]).filter(
      ({ method }) => method === stall.method,
    ).length > 1;
  await waitFor('the hand-over to be half done', stalled, { signal });
  await kill();
  await observe(
    'half done',
    (info, disk) => info.status?.ownership === 'CSIManaged' && isHeld(info) && !disk.inCatalog && disk.pending,
  );

  say('6. The controller starts again, waits for lost calls to settle, and finishes from the facts alone.');
  await restart();
  await observe('green', withVm);

  say('7. The VM detaches it.');
  await setVms();
  await observe('given back', withCsi);
}
