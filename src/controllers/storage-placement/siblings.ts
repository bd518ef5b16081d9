import type { PersistentVolumeClaim } from '../../../generated/resources/PersistentVolumeClaim.js';
import type { StatefulSet } from '../../../generated/resources/StatefulSet.js';

function splitName({ metadata }: PersistentVolumeClaim): { prefix: string | undefined; ordinal: number } {
  const [, prefix, ordinal] = /^(.*)-(0|[1-9]\d*)$/.exec(metadata.name) ?? [];
  return { prefix, ordinal: Number(ordinal) };
}

/** Those of `claims` that the other replicas of the claim's StatefulSet have from the same template. */
export function siblingsOf(
  claim: PersistentVolumeClaim,
  sets: StatefulSet[],
  claims: PersistentVolumeClaim[],
): PersistentVolumeClaim[] {
  const { prefix, ordinal } = splitName(claim);
  const replicasOf = ({ spec }: StatefulSet): number => spec.replicas ?? 1;
  const owner = sets.find(
    (set) =>
      replicasOf(set) >= ordinal &&
      set.spec.volumeClaimTemplates?.some(({ metadata }) => `${metadata?.name}-${set.metadata.name}` === prefix),
  );
  if (!owner) return [];
  return claims.filter((object) => {
    const other = splitName(object);
    return other.prefix === prefix && other.ordinal !== ordinal && other.ordinal < replicasOf(owner);
  });
}
