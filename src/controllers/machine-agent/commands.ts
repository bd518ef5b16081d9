// The only way in which the agent runs anything. There is no shell.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

/** Above systemd's own 90 s for a stop, and as much again for a start. */
const COMMAND_LIMIT_MS = 240_000;
const SIMULATED_SPEED = 50;

export interface CommandResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export interface Commands {
  /** Rejects only if the signal aborts, or the outcome is unknown. */
  run: (argv: readonly string[], signal: AbortSignal) => Promise<CommandResult>;
  pause: (ms: number, signal: AbortSignal) => Promise<void>;
}

export const realCommands: Commands = {
  run: ([program = '', ...args], signal) =>
    new Promise((resolve, reject) => {
      const env = { ...process.env, LC_ALL: 'C' };
      const options = { env, signal, timeout: COMMAND_LIMIT_MS, killSignal: 'SIGKILL' } as const;
      execFile(program, args, options, (error, stdout, stderr) => {
        if (signal.aborted) return reject(signal.reason as Error);
        const unsaid = error?.killed ? `no end within ${COMMAND_LIMIT_MS / 1000} s` : (error?.message ?? '');
        resolve({ ok: !error, stdout, stderr: typeof error?.code === 'number' ? stderr : unsaid });
      }).stdin?.end();
    }),
  pause: (ms, signal) => sleep(ms, undefined, { signal }),
};

/** Each command is posted to a simulated host, where time runs faster. */
export function simulatedCommands(url: string): Commands {
  return {
    run: async (argv, signal) => {
      const response = await fetch(url, { method: 'POST', body: JSON.stringify(argv), signal });
      return (await response.json()) as CommandResult;
    },
    pause: (ms, signal) => sleep(ms / SIMULATED_SPEED, undefined, { signal }),
  };
}
