// The contract between the runtime and a controller's code.
import type { Logger } from './log.js';

export interface EffectContext {
  /** Aborts at the effect's deadline, and when a shutdown can wait no longer. */
  signal: AbortSignal;
}

export interface StartContext<TSettings> {
  settings: TSettings;
  log: Logger;
}

export interface Stoppable {
  /** Called once at shutdown, after the last call has ended. */
  stop?: () => Promise<void>;
}

/** The default export of `src/controllers/<name>/index.ts`. Codegen writes the exact type for each controller. */
export type StartController = (
  context: StartContext<never>,
) => Stoppable & { effects?: Record<string, object>; functions?: object };

/** For each controller that has code, how to load it. */
export type Registry = Readonly<Record<string, () => Promise<StartController>>>;
