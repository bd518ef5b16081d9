// Objects that a table applies with an owner.
import { type KubeObject, type ObjectMeta, objectKey } from '../object/json.js';
import type { Pass, Write } from './pass.js';

/** Names the table, so that its `prune` leaves what anything else has made for the same owner. */
export const APPLIED_BY = 'interlock.dev/applied-by';

/** One of the owned objects that this table applied before, and this pass has not. */
export function nextToPrune(table: string, { kept = [] }: Pass, owned: readonly KubeObject[]): KubeObject | undefined {
  return owned.find(
    ({ kind, metadata }) =>
      metadata.annotations?.[APPLIED_BY] === table &&
      !metadata.deletionTimestamp &&
      !kept.includes(objectKey(kind, metadata)),
  );
}

/** A forced apply would take over what has the name already, and the owner's deletion would then destroy it. */
export function whyNotOurs(existing: KubeObject | undefined, write: Write): string | undefined {
  const [owner] = write.verb === 'apply' ? ((write.body.metadata as ObjectMeta).ownerReferences ?? []) : [];
  if (!existing || !owner || existing.metadata.ownerReferences?.some(({ uid }) => uid === owner.uid)) return undefined;
  return `the ${objectKey(existing.kind, existing.metadata)} exists, and does not belong to this ${owner.kind}`;
}
