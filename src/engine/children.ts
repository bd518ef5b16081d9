// Objects that a table creates or applies with an owner.
import { type Json, type KubeObject, type ObjectName, isJsonObject, objectKey } from '../object/json.js';
import { isPathSegment } from '../object/names.js';
import type { Resource, Runnable } from '../table/model.js';
import { type Outcome, type Pass, type Request, type Write, outcomeAtEnd } from './pass.js';
import { StepFault } from './StepFault.js';

/** Names the table, so that its `prune` leaves what anything else has made for the same owner. */
export const APPLIED_BY = 'interlock.dev/applied-by';

/** The engine's own reads. With their spaces, no table can use these names. */
const EXISTING_CHILD = 'the child';
const LIVE_OWNER = 'the owner';

/** While the owner has one of these, the garbage collector is deleting or releasing its children. */
const COLLECTOR_FINALIZERS = ['foregroundDeletion', 'orphan'];

type Making = Extract<Write, { dryRun: boolean }>;

/** One of the owned objects that this table applied before, and this pass has not. */
export function nextToPrune(table: string, { kept = [] }: Pass, owned: readonly KubeObject[]): KubeObject | undefined {
  return owned.find(
    ({ kind, metadata }) =>
      metadata.annotations?.[APPLIED_BY] === table &&
      !metadata.deletionTimestamp &&
      !kept.includes(objectKey(kind, metadata)),
  );
}

/** A child made now would be deleted at once and made again, and the owner's deletion would wait for that. */
function takesNoChildren({ metadata }: KubeObject): boolean {
  return (
    metadata.deletionTimestamp !== undefined &&
    COLLECTOR_FINALIZERS.some((finalizer) => metadata.finalizers?.includes(finalizer))
  );
}

function readOf(variable: string, resource: Resource, { name, namespace }: ObjectName, live: boolean): Request {
  const query = { resource, name, namespace, by: undefined, live, asList: true, watch: true };
  return { type: 'read', variable, query };
}

/**
 * The next request on the way to creating or applying a child: a read that the write depends on, or the write.
 *
 * A forced apply would take over any object of that name, and the owner's deletion would then destroy it. So the apply
 * is conditional on what the pass has read: on a version of the owner's child, or on there being no such object.
 */
export function requestForChild(program: Runnable, pass: Pass, write: Making, owner: KubeObject): Request | Outcome {
  const { verb, resource, name } = write;
  const canExist = isPathSegment(name.name);
  const isLive = pass.fresh?.includes(EXISTING_CHILD) ?? false;
  if (verb === 'apply' && canExist && !Object.hasOwn(pass.values, EXISTING_CHILD))
    return readOf(EXISTING_CHILD, resource, name, isLive);
  const existing = (pass.values[EXISTING_CHILD] ?? null) as KubeObject | null;
  const isOurs = existing?.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid);
  // The later steps may count on the child, so they wait too. The collector's end is a change, which brings another pass.
  if (!isOurs && takesNoChildren(owner)) return outcomeAtEnd(pass);
  // The apply met an object that is gone again. Trying once more in this pass could go on for ever.
  if (!existing && isLive) return { type: 'conflict' };
  if (existing && !isOurs) {
    const message = `the ${objectKey(resource.kind, name)} exists, and does not belong to this ${owner.kind}`;
    throw new StepFault('AlreadyExists', message);
  }
  // The cache can show that the garbage collector has deleted a child before it shows why.
  if (!existing && !pass.ownerChecked && program.kind === 'TransitionTable' && isSelf(pass, owner)) {
    if (!Object.hasOwn(pass.values, LIVE_OWNER)) return readOf(LIVE_OWNER, program.resource, owner.metadata, true);
    const live = pass.values[LIVE_OWNER] as KubeObject | null;
    // The watch is about to bring that news, and with it the next pass.
    if (live?.metadata.uid !== owner.metadata.uid || takesNoChildren(live)) return outcomeAtEnd(pass);
    delete pass.values[LIVE_OWNER];
    pass.ownerChecked = true;
  }
  return { type: 'write', write: verb === 'apply' ? { ...write, over: existing } : write };
}

function isSelf({ values: { self } }: Pass, { metadata }: KubeObject): boolean {
  return isJsonObject(self) && (self as KubeObject).metadata.uid === metadata.uid;
}

/** Stores the answer to one of the engine's own reads. Returns false for any other read. */
export function acceptChildRead(pass: Pass, variable: string, found: Json): boolean {
  if (variable !== EXISTING_CHILD && variable !== LIVE_OWNER) return false;
  pass.values[variable] = (found as KubeObject[])[0] ?? null;
  return true;
}

/** What the pass has read of a child holds for one write only. */
export function forgetChild(pass: Pass): void {
  delete pass.values[EXISTING_CHILD];
  if (pass.fresh?.includes(EXISTING_CHILD)) pass.fresh = pass.fresh.filter((name) => name !== EXISTING_CHILD);
}

/** After a child's apply has met an object that the cache did not show: only the API server can say whose it is. */
export function readChildLive(pass: Pass): void {
  pass.fresh = [...(pass.fresh ?? []), EXISTING_CHILD];
}
