// The contract between the runtime and a controller's code.
import type { Logger } from '../observability/log.js';

export interface EffectContext {
  /** Aborts at the effect's deadline, and when a shutdown can wait no longer. */
  signal: AbortSignal;
}

export interface StartContext<TSettings> {
  settings: TSettings;
  /** It hides the sensitive values that effects have lately been given, returned or read. */
  log: Logger;
  /** The text of a file of a mounted Secret, as it is now, without one line break at its end. It counts as sensitive. */
  readSecret: (file: string) => Promise<string>;
}

/** Runs a Procedure. Rejects with an EffectFault if a row refuses, and with the signal's reason once that aborts. */
export type Procedure<TInput, TOutput> = (input: TInput, signal: AbortSignal) => Promise<TOutput>;

/** What a controller's `serve` has started. */
export interface Server {
  close: () => Promise<void>;
}

export interface Diagnosis {
  /** `unfinished` is work that an uninstall would strand. */
  level: 'ok' | 'warning' | 'error' | 'unfinished';
  message: string;
}

/** What an agent finds out about its host, once, before it connects. */
export interface Identified<TIdentity = Record<string, string>> {
  identity: TIdentity;
  /** In place of a kubeconfig. `server` is an https URL, and `ca` is PEM. */
  cluster?: { server: string; ca: string; token: string };
}

export interface ControllerHooks {
  /** Called once at shutdown, after the last call has ended. */
  stop?: () => Promise<void>;
  /** For `interlock doctor`: looks at the outside system, and changes nothing. */
  diagnose?: (context: EffectContext) => Promise<Diagnosis[]>;
}

/** The default export of `src/controllers/<name>/index.ts`. Codegen writes the exact type for each controller. */
export type StartController = (context: StartContext<never>) => ControllerHooks & {
  effects?: Record<string, object>;
  functions?: object;
  identify?: () => Promise<Identified>;
  serve?: (procedures: never) => Promise<Server>;
};

/** For each controller that has code, how to load it. */
export type Registry = Readonly<Record<string, () => Promise<StartController>>>;
