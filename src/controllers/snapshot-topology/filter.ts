// kube-scheduler's filter call, in both of its forms.
import type { SnapshotTopologyProcedures } from '../../../generated/controllers/snapshot-topology.js';
import type { Body } from './Body.js';
import { type Call, type Labelled, callIn, nodeIn } from './call.js';
import { MAX_READS_AT_ONCE } from './limits.js';
import { type Terms, matcherOf } from './terms.js';
import { mapYielding, yieldToEventLoop, readWhenAllowed, shouldYield } from './yielding.js';

/** When no node passes and there are at most this many, their labels are read again from the API server. */
const MAX_NODES_TO_CONFIRM = 100;
const NODES_IN_A_READ = 16;

type Limit = { reason: string; terms?: unknown[] };
/** Why a node is rejected, if it is. */
type Judge = (node: Labelled | undefined) => string | undefined;
type Verdict = { name: string; reason: string | undefined };

function claimsOf({ metadata, spec }: Call['Pod']): string[] {
  const names = (spec?.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }) =>
    ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
  return [...new Set(names)];
}

/** A few at a time, so that another call's reads do not wait behind all of these. */
async function limitsOf(
  pod: Call['Pod'],
  procedures: SnapshotTopologyProcedures,
  signal: AbortSignal,
): Promise<Limit[]> {
  const [claims, claimNamespace] = [claimsOf(pod), pod.metadata.namespace];
  // Claims that restore one snapshot have one reason.
  const limits = new Map<string, Limit>();
  while (claims.length > 0) {
    const reads = claims
      .splice(0, MAX_READS_AT_ONCE)
      .map((name) => readWhenAllowed(() => procedures.restoreLimit({ claimNamespace, name }, signal)));
    for (const limit of await Promise.all(reads)) {
      if (limit && !limit.terms) return [limit];
      if (limit) limits.set(limit.reason, limit);
    }
  }
  return [...limits.values()];
}

function judgeWith(limits: readonly Limit[]): Judge {
  const tests = limits.map(({ reason, terms }) => ({ reason, allows: terms && matcherOf(terms as Terms) }));
  return (node) => tests.find(({ allows }) => !allows?.(node?.metadata.labels ?? {}))?.reason;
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
  judge: Judge,
  procedures: SnapshotTopologyProcedures,
  signal: AbortSignal,
): Promise<Verdict[]> {
  const cached = byName(await procedures.lookUpNodes({}, signal));
  const verdicts = await mapYielding(names, signal, (name) => ({ name, reason: judge(cached.get(name)) }));
  const confirmAll = names.length <= MAX_NODES_TO_CONFIRM && verdicts.every(({ reason }) => reason !== undefined);
  const toConfirm = verdicts.filter(({ name }) => confirmAll || !cached.has(name));
  for (let from = 0; from < toConfirm.length; from += NODES_IN_A_READ) {
    const some = toConfirm.slice(from, from + NODES_IN_A_READ);
    const live = byName(
      await readWhenAllowed(() => procedures.lookUpNodes({ names: some.map(({ name }) => name) }, signal)),
    );
    for (const verdict of some) verdict.reason = judge(live.get(verdict.name) ?? cached.get(verdict.name));
  }
  return verdicts;
}

/** Under `FailedAndUnresolvableNodes`, as preemption cannot help. Whole nodes go back as they came. */
function* replyOf({ Nodes, NodeNames }: Call, body: Body, verdicts: readonly Verdict[]): Iterable<string> {
  yield NodeNames ? '{"NodeNames":[' : '{"Nodes":{"items":[';
  let separator = '';
  for (const [at, { name, reason }] of verdicts.entries()) {
    if (reason !== undefined) continue;
    const span = NodeNames ? undefined : Nodes?.items?.[at];
    yield separator + (span ? body.text(span) : JSON.stringify(name));
    separator = ',';
  }
  yield `${NodeNames ? ']' : ']}'},"FailedAndUnresolvableNodes":{`;
  const quoted = new Map([...new Set(verdicts.map(({ reason }) => reason))].map((it) => [it, JSON.stringify(it)]));
  separator = '';
  for (const { name, reason } of verdicts) {
    if (reason === undefined) continue;
    yield `${separator}${JSON.stringify(name)}:${quoted.get(reason)}`;
    separator = ',';
  }
  yield '}}';
}

/** The reply, as pieces of JSON. */
export async function filter(
  body: Body,
  procedures: SnapshotTopologyProcedures,
  signal: AbortSignal,
): Promise<Iterable<string>> {
  if (shouldYield()) await yieldToEventLoop(signal);
  const call = callIn(body);
  const { Pod, Nodes, NodeNames } = call;
  const limits = await limitsOf(Pod, procedures, signal);
  const judge = judgeWith(limits);
  let verdicts: Verdict[];
  if (!NodeNames)
    verdicts = await mapYielding(Nodes?.items ?? [], signal, (span) => {
      const node = nodeIn(body, span);
      return { name: node.metadata.name, reason: judge(node) };
    });
  else if (limits.some(({ terms }) => terms)) verdicts = await judgeByName(NodeNames, judge, procedures, signal);
  else verdicts = NodeNames.map((name) => ({ name, reason: limits[0]?.reason }));
  return replyOf(call, body, verdicts);
}
