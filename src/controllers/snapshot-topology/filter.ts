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

/** For each node that was offered, why it is rejected, if it is. */
type Verdicts = (string | undefined)[];

function claimsOf({ metadata, spec }: FilterRequest['Pod']): string[] {
  const names = (spec?.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }) =>
    ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
  return [...new Set(names)];
}

function judgeWith(limits: readonly Limit[]): (node: Labelled | undefined) => string | undefined {
  const tests = limits.map(({ reason, terms }) => ({ reason, allows: matcherOf(terms as Terms) }));
  return (node) => tests.find(({ allows }) => !allows(node?.metadata.labels ?? {}))?.reason;
}

/** The list of cached nodes is one array for as long as none changes. */
const indexes = new WeakMap<Labelled[], Map<string, Labelled>>();

function byName(nodes: Labelled[]): Map<string, Labelled> {
  const index = indexes.get(nodes) ?? new Map(nodes.map((node) => [node.metadata.name, node]));
  indexes.set(nodes, index);
  return index;
}

// Our cache of nodes may be behind the scheduler's, and nothing would wake a pod that is held for that reason.
async function judgeByName(
  names: string[],
  judge: ReturnType<typeof judgeWith>,
  lookUp: (input: { names?: string[] }) => Promise<Labelled[]>,
): Promise<Verdicts> {
  const cached = byName(await lookUp({}));
  const verdicts = names.map((name) => judge(cached.get(name)));
  const confirmAll = names.length <= MAX_NODES_TO_CONFIRM && !verdicts.includes(undefined);
  const doubtful = names.filter((name) => confirmAll || !cached.has(name));
  if (doubtful.length === 0) return verdicts;
  const live = byName(await lookUp({ names: doubtful }));
  return names.map((name) => judge(live.get(name) ?? cached.get(name)));
}

/** Under `FailedAndUnresolvableNodes`, as preemption cannot help. An object with thousands of keys is slow to build. */
function replyOf({ Nodes, NodeNames }: FilterRequest, names: readonly string[], verdicts: Verdicts): string {
  const passing = <T>(offered: T[]): T[] => offered.filter((_, at) => verdicts[at] === undefined);
  const passed = NodeNames ? { NodeNames: passing(NodeNames) } : { Nodes: { items: passing(Nodes?.items ?? []) } };
  const quoted = new Map([...new Set(verdicts)].map((reason) => [reason, JSON.stringify(reason)]));
  const failed: string[] = [];
  verdicts.forEach((reason, at) => reason && failed.push(`${JSON.stringify(names[at])}:${quoted.get(reason)}`));
  return `${JSON.stringify(passed).slice(0, -1)},"FailedAndUnresolvableNodes":{${failed.join()}}}`;
}

/** The reply, as JSON. */
export async function filter(
  request: FilterRequest,
  procedures: SnapshotTopologyProcedures,
  signal: AbortSignal,
): Promise<string> {
  const { Pod, Nodes, NodeNames } = request;
  const claimNamespace = Pod.metadata.namespace;
  const answers = await Promise.all(
    claimsOf(Pod).map((name) => procedures.restoreLimit({ claimNamespace, name }, signal)),
  );
  const limits = answers.filter((limit) => limit !== null);
  const hold = limits.find(({ terms }) => !terms);
  const nodes = Nodes?.items ?? [];
  const names = NodeNames ?? nodes.map(({ metadata }) => metadata.name);
  if (hold || limits.length === 0)
    return replyOf(
      request,
      names,
      names.map(() => hold?.reason),
    );
  const judge = judgeWith(limits);
  const verdicts = NodeNames
    ? await judgeByName(names, judge, (input) => procedures.lookUpNodes(input, signal))
    : nodes.map(judge);
  return replyOf(request, names, verdicts);
}
