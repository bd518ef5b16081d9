// Topology terms: any term may match, and a term matches if all its expressions do.
import { z } from 'zod';
import { type TermsOfResult, constants } from '../../../generated/controllers/snapshot-topology.js';
import type { VolumeSnapshotContent } from '../../../generated/resources/VolumeSnapshotContent.js';

export type Terms = TermsOfResult['terms'];

// Strict, as a PV's `matchExpressions` would otherwise pass for a term that matches nothing, and nobody would see why.
const termsFormat = z.array(
  z.strictObject({
    matchLabelExpressions: z.array(z.strictObject({ key: z.string(), values: z.array(z.string()) })).optional(),
  }),
);

function whyUnreadable(error: unknown): string {
  const [issue] = error instanceof z.ZodError ? error.issues : [];
  if (!issue) return `is not JSON (${(error as Error).message})`;
  return `is not a list of terms (${issue.path.length > 0 ? `at ${issue.path.join('.')}: ` : ''}${issue.message})`;
}

export function termsOf({ metadata, spec }: VolumeSnapshotContent): TermsOfResult {
  const declared = [spec.nodeAffinity, spec.accessibleTopology].find((terms) => terms?.length);
  const text = metadata.annotations?.[constants.affinityKey];
  if (declared || text === undefined) return { terms: declared ?? [] };
  try {
    return { terms: termsFormat.parse(JSON.parse(text.trim())) };
  } catch (error) {
    return { terms: [], problem: `its annotation ${constants.affinityKey} ${whyUnreadable(error)}` };
  }
}

/** For each term that can match at all, the values that it allows for each key. */
function alternativesOf(terms: Terms): Map<string, Set<string>>[] {
  return terms.flatMap(({ matchLabelExpressions = [] }) => {
    const allowed = new Map<string, Set<string>>();
    for (const { key, values = [] } of matchLabelExpressions)
      allowed.set(key, new Set(values.filter((value) => allowed.get(key)?.has(value) ?? true)));
    return allowed.size > 0 && [...allowed.values()].every(({ size }) => size > 0) ? [allowed] : [];
  });
}

/** A test for a node's labels. An empty list allows every node. */
export function matcherOf(terms: Terms): (labels: Record<string, string>) => boolean {
  const alternatives = alternativesOf(terms).map((allowed) => [...allowed]);
  return (labels) =>
    terms.length === 0 || alternatives.some((term) => term.every(([key, values]) => values.has(labels[key] as string)));
}

export function overlap(one: Terms, other: Terms): boolean {
  if (one.length === 0 || other.length === 0) return true;
  const others = alternativesOf(other);
  const agree = (a: Map<string, Set<string>>, b: Map<string, Set<string>>): boolean =>
    [...a].every(([key, values]) => [...values].some((value) => b.get(key)?.has(value) ?? true));
  return alternativesOf(one).some((a) => others.some((b) => agree(a, b)));
}
