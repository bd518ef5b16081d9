// A call with no reply can still land, until its effect's settle time is over. Until then its object is unsettled: the
// engine calls no effect for it, and removes no finalizer from it.
//
// A process that starts, or gains the Lease, cannot know what the one before it had sent. So a takeover begins with one
// settle time in which each object's table is asked, once, whether a call may be open.
import type { Pass } from '../engine/pass.js';
import { THE_HOST } from '../table/agent.js';
import { type Controller, type Settings, type Sweep, type Table, callsEffects } from '../table/model.js';
import { millisecondsOf } from '../table/settings.js';

/**
 * What is known about the calls for one object.
 * - `open`: this process left one open. The entry lasts for the settle time, and so outlasts the takeover.
 * - `inherited`, `none`: the table's answer about the process before. The entry lasts until the takeover ends.
 */
export type LateCall = 'open' | 'inherited' | 'none';

/** The longest settle time of the controller's effects. */
export function settleMsOf({ effects }: Controller, settings: Settings): number {
  return Math.max(0, ...[...effects.values()].map(({ settle }) => (settle ? millisecondsOf(settle, settings) : 0)));
}

/** Whether objects of this kind ever have to wait. */
export function canBeUnsettled(controller: Controller, kind: string): boolean {
  return controller.agent !== undefined || callsEffects(controller, kind);
}

/**
 * Objects with the same key get one pass at a time, and share their late calls. It goes by name and not by UID, because
 * an outside system knows nothing of an object that was made again. All the objects of an agent stand for its one host.
 */
export function lockKeyOf({ agent }: Controller, objectKey: string): string {
  return agent ? THE_HOST : objectKey;
}

/** The entries with which a takeover begins. No table can speak for a whole host, so an agent always waits. */
export function entriesAtTakeover({ agent }: Controller): Record<string, LateCall> {
  return agent ? { [THE_HOST]: 'inherited' } : {};
}

/** What a table's pass starts with. */
export function unsettledOf(entry: LateCall | undefined, takingOver: boolean): Pass['unsettled'] {
  return entry ? entry !== 'none' : takingOver && 'ask';
}

/** A sweep cannot answer for a table, so it waits. But an object that does not exist gets no pass from its table. */
export function unsettledForSweep(unsettled: Pass['unsettled'], subjectExists: boolean): boolean {
  return unsettled === 'ask' ? subjectExists : unsettled;
}

/** The entry that a pass leaves, if it makes a new one. A table's first answer stands, as later states are our own work. */
export function entryAfter(
  program: Table | Sweep,
  pass: Pass,
  entry: LateCall | undefined,
  takingOver: boolean,
): LateCall | undefined {
  if (pass.leftOpen) return 'open';
  if (entry || !takingOver || program.kind === 'Sweep') return undefined;
  return pass.unsettled === false ? 'none' : 'inherited';
}
