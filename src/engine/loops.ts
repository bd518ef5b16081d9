// `forEach`, and how it gets through a list that is longer than its limit.
//
// Flow: at the limit the pass ends, and hands a checkpoint to the next one. That pass starts the list again, so every
// item is checked against what is true now, but an item in the checkpoint does not count against the limit.
// Guarantees: no step after the loop runs until one pass has been through the whole list, and each pass finishes at
// least one new item. A finished item's calls, creates and Events are not sent again unless they have changed.
// The checkpoint only saves work. If a crash loses it, the loop starts from the first item.
import { createHash } from 'node:crypto';
import { type Json, isJsonObject, own } from '../object/json.js';
import type { Runnable } from '../table/model.js';
import type { Checkpoint, Loop, Pass, Replies, Request } from './pass.js';

function digestOf(value: unknown): string {
  const inOrder = (_: string, part: unknown): unknown =>
    isJsonObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return createHash('sha256').update(JSON.stringify(value, inOrder)).digest('base64');
}

function uidOf(value: Json | undefined): string | undefined {
  const uid = isJsonObject(value) && isJsonObject(value.metadata) ? value.metadata.uid : undefined;
  return typeof uid === 'string' ? uid : undefined;
}

/** An object stays the same item when the loop's own steps change it. */
function idOf(item: Json | undefined): string {
  return uidOf(item) ?? digestOf(item ?? null);
}

/** Equal items are told apart by how many came before. */
function idsOf(items: readonly Json[]): string[] {
  const counts = new Map<string, number>();
  return items.map(idOf).map((id) => `${id} ${counts.set(id, (counts.get(id) ?? 0) + 1).get(id)}`);
}

function withFinished(pass: Pass, key: string, items: Checkpoint['finished'][string]): Checkpoint {
  return { row: pass.row, uid: uidOf(pass.values.self), finished: { ...pass.checkpoint?.finished, [key]: items } };
}

export function enterLoop(pass: Pass, at: number, variable: string, items: readonly Json[], limit: number): void {
  if (items.length <= limit) return void (pass.loops = [...pass.loops, { variable, items }]);
  // Another row may have undone what this one did.
  if (pass.checkpoint?.row !== pass.row || pass.checkpoint?.uid !== uidOf(pass.values.self))
    pass.checkpoint = undefined;
  const key = [at, ...pass.loops.map((outer) => idOf(pass.values[outer.variable]))].join(' ');
  const ids = idsOf(items);
  const earlier = own(pass.checkpoint?.finished, key) ?? {};
  const stillListed = ids.flatMap((id): [string, Replies][] => (earlier[id] ? [[id, earlier[id]]] : []));
  pass.checkpoint = withFinished(pass, key, Object.fromEntries(stillListed));
  pass.loops = [...pass.loops, { variable, items, long: { key, ids, allowance: limit } }];
}

/** Binds the innermost loop's next item, or closes the loop. */
export function nextItem(pass: Pass): 'item' | 'finished' | 'limit' {
  const { variable, items, long } = pass.loops.at(-1) as Loop;
  const finished = long ? (pass.checkpoint?.finished[long.key] ?? {}) : {};
  if (long?.current && finished[long.current.id] !== long.current.replies)
    pass.checkpoint = withFinished(pass, long.key, { ...finished, [long.current.id]: long.current.replies });
  if (items.length === 0) {
    pass.loops = pass.loops.slice(0, -1);
    return 'finished';
  }
  const rest: Loop = { variable, items: items.slice(1) };
  if (long) {
    const id = long.ids[0] as string;
    const allowance = long.allowance - (finished[id] ? 0 : 1);
    if (allowance < 0) return 'limit';
    rest.long = { key: long.key, ids: long.ids.slice(1), allowance, current: { id, replies: finished[id] ?? {} } };
  }
  pass.loops = pass.loops.with(-1, rest);
  pass.values[variable] = items[0] as Json;
  return 'item';
}

/** What names the request among an item's replies. Undefined if it is harmless to send it twice. */
function replyKeyOf(program: Runnable, { at }: Pass, request: Request): string | undefined {
  const step = at === undefined ? undefined : program.code[at];
  if (request.type === 'call') return request.effect.settle && digestOf([at, request.input]);
  if (request.type === 'event') return digestOf([at, request.event]);
  if (request.type !== 'write' || !step) return undefined;
  // The reply to a create that is not sent again is an old version, on which a real write would conflict for ever.
  const followsCreate =
    'target' in step && program.code.some((other) => other.op === 'create' && other.as === step.target.variable);
  const { name } = request.write;
  return step.op === 'create' || followsCreate
    ? digestOf([at, name, 'body' in request.write ? request.write.body : null])
    : undefined;
}

/** The reply that this request got when an earlier pass sent it for the same item. */
export function earlierReply(program: Runnable, pass: Pass, request: Request): Json | undefined {
  const long = pass.loops.findLast((loop) => loop.long)?.long;
  const replies = long?.current && pass.checkpoint?.finished[long.key]?.[long.current.id];
  return replies && own(replies, replyKeyOf(program, pass, request) ?? '');
}

export function rememberReply(program: Runnable, pass: Pass, request: Request, value: Json): void {
  const index = pass.loops.findLastIndex((loop) => loop.long);
  const loop = pass.loops[index];
  const key = loop && replyKeyOf(program, pass, request);
  if (!key || !loop.long?.current) return;
  const { id, replies } = loop.long.current;
  const current = { id, replies: { ...replies, [key]: value } };
  pass.loops = pass.loops.with(index, { ...loop, long: { ...loop.long, current } });
}
