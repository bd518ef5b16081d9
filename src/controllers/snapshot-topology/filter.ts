// kube-scheduler's filter call, in both of its forms.
import { z } from 'zod';
import type { SnapshotTopologyProcedures } from '../../../generated/controllers/snapshot-topology.js';
import { type Terms, matcherOf } from './terms.js';

/** When no node passes and there are at most this many, their labels are read again from the API server. */
const MAX_NODES_TO_CONFIRM = 100;

const volumeFormat = z.object({
  name: z.string(),
  ephemeral: z.object({}).nullish(),
  persistentVolumeClaim: z.object({ claimName: z.string() }).nullish(),
});

// Loose, as the nodes that pass are echoed unchanged.
const nodeFormat = z.looseObject({
  metadata: z.looseObject({ name: z.string(), labels: z.record(z.string(), z.string()).nullish() }),
});

export const filterFormat = z
  .object({
    Pod: z.object({
      metadata: z.object({ name: z.string(), namespace: z.string().default('default') }),
      spec: z.object({ volumes: z.array(volumeFormat).nullish() }).optional(),
    }),
    Nodes: z.object({ items: z.array(nodeFormat).nullish() }).nullish(),
    NodeNames: z.array(z.string()).nullish(),
  })
  .refine(({ Nodes, NodeNames }) => Nodes ?? NodeNames, 'give Nodes or NodeNames');

type FilterRequest = z.infer<typeof filterFormat>;
type Labelled = { metadata: { name: string; labels?: Record<string, string> | null | undefined } };
type Limit = { reason: string; terms?: unknown[] };

export interface FilterResult {
  Nodes?: { items: unknown[] };
  NodeNames?: string[];
  /** Not `FailedNodes`: preemption cannot help here. */
  FailedAndUnresolvableNodes: Record<string, string>;
}

function claimsOf({ metadata, spec }: FilterRequest['Pod']): string[] {
  const names = (spec?.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }) =>
    ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
  return [...new Set(names)];
}

/** By the name of each node that is rejected, the reason. One that is not among `nodes` has no labels. */
function rejections(
  names: readonly string[],
  nodes: readonly Labelled[],
  limits: readonly Limit[],
): Map<string, string> {
  const labels = new Map(nodes.map(({ metadata }) => [metadata.name, metadata.labels]));
  const tests = limits.map(({ reason, terms }) => ({ reason, allows: matcherOf(terms as Terms) }));
  const rejected = new Map<string, string>();
  for (const name of names) {
    const broken = tests.find(({ allows }) => !allows(labels.get(name) ?? {}));
    if (broken) rejected.set(name, broken.reason);
  }
  return rejected;
}

// Our cache of nodes may be behind the scheduler's, and nothing would wake a pod that is held for that reason.
async function rejectByName(
  names: string[],
  limits: readonly Limit[],
  lookUp: (names: string[], live: boolean) => Promise<Labelled[]>,
): Promise<Map<string, string>> {
  const nodes = await lookUp(names, false);
  const cached = new Set(nodes.length < names.length ? nodes.map(({ metadata }) => metadata.name) : undefined);
  const missed =
    nodes.length < names.length
      ? await lookUp(
          names.filter((name) => !cached.has(name)),
          true,
        )
      : [];
  const rejected = rejections(names, [...nodes, ...missed], limits);
  const doubtful = rejected.size === names.length && names.length <= MAX_NODES_TO_CONFIRM;
  return doubtful ? rejections(names, await lookUp(names, true), limits) : rejected;
}

export async function filter(
  { Pod, Nodes, NodeNames }: FilterRequest,
  procedures: SnapshotTopologyProcedures,
  signal: AbortSignal,
): Promise<FilterResult> {
  const claimNamespace = Pod.metadata.namespace;
  const answers = await Promise.all(
    claimsOf(Pod).map((name) => procedures.restoreLimit({ claimNamespace, name }, signal)),
  );
  const limits = answers.filter((limit) => limit !== null);
  const hold = limits.find(({ terms }) => !terms);
  const nodes = Nodes?.items ?? [];
  const names = NodeNames ?? nodes.map(({ metadata }) => metadata.name);
  let rejected = new Map<string, string>();
  if (hold) rejected = new Map(names.map((name) => [name, hold.reason]));
  else if (limits.length > 0 && !NodeNames) rejected = rejections(names, nodes, limits);
  else if (limits.length > 0)
    rejected = await rejectByName(names, limits, (some, live) => procedures.lookUpNodes({ names: some, live }, signal));
  return {
    ...(Nodes && { Nodes: { items: nodes.filter(({ metadata }) => !rejected.has(metadata.name)) } }),
    ...(NodeNames && { NodeNames: NodeNames.filter((name) => !rejected.has(name)) }),
    FailedAndUnresolvableNodes: Object.fromEntries(rejected),
  };
}
