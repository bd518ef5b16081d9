// What an operator can put on the subject of any table.
import type { KubeObject } from '../object/json.js';

export const PAUSED = 'interlock.dev/paused';
export const RETRY = 'interlock.dev/retry';

/** No table or sweep acts on it. Guards still apply. */
export function isPaused(object: KubeObject | undefined): boolean {
  return object?.metadata.annotations?.[PAUSED]?.toLowerCase() === 'true';
}

/** A new value asks for a pass now, and starts the backoff afresh. */
export function asksForRetry(before: KubeObject | undefined, after: KubeObject | undefined): boolean {
  return before?.metadata.annotations?.[RETRY] !== after?.metadata.annotations?.[RETRY];
}
