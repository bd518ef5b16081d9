import { type Clock, sleep } from '../../kube/Clock.js';
import type { ObjectName } from '../../object/json.js';
import type { Caches } from '../cluster/Caches.js';
import type { EventRecorder } from './EventRecorder.js';
import type { Logger } from './log.js';

const LOOK_EVERY_MS = 5000;
/** The API server drops an Event after an hour, so one that still holds is repeated. */
const REPEAT_EVERY_MS = 600_000;

/** Until the signal, puts a Warning Event on the Deployment for each kind that cannot be watched. */
export async function reportWatchFailures(
  caches: Caches,
  events: EventRecorder,
  deployment: ObjectName,
  { log, clock, signal }: { log: Logger; clock: Clock; signal: AbortSignal },
): Promise<void> {
  const regarding = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { ...deployment, uid: '', resourceVersion: '' },
  };
  const reported = new Map<string, { note: string; at: number }>();
  while (await sleep(clock, LOOK_EVERY_MS, signal)) {
    const failures = caches.failures();
    for (const kind of reported.keys()) if (!failures.has(kind)) reported.delete(kind);
    for (const [kind, note] of failures) {
      const last = reported.get(kind);
      // With no answer from the server, no Event would reach it either.
      if (signal.aborted || caches.get(kind)?.failure?.code === 0) continue;
      if (last?.note === note && clock.monotonic() - last.at < REPEAT_EVERY_MS) continue;
      reported.set(kind, { note, at: clock.monotonic() });
      const event = { type: 'Warning', reason: 'WatchFailed', note } as const;
      await events.record(regarding, event, { controller: 'runtime', action: 'Watch' }, log);
    }
  }
}
