import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';

const STOP_GRACE_MS = 25_000;
const LOG_TAIL_LINES = 15;

/** A process that logs to a file, and that cannot outlive this one. */
export class ChildProgram {
  readonly exited: Promise<void>;
  readonly #child: ChildProcess;
  readonly #logFile: string;
  #stopping: boolean = false;

  /** `onCrash` is told if it ends without being asked to. */
  constructor(
    name: string,
    [command = '', ...args]: readonly string[],
    logFile: string,
    onCrash: (error: Error) => void,
  ) {
    const log = openSync(logFile, 'a');
    // In a group of its own: a Ctrl-C must not stop etcd under the API server.
    const child = spawn(command, args, { stdio: ['ignore', log, log], detached: true });
    closeSync(log);
    // If we are killed, the pipe closes without a line, and the watchdog ends the child.
    const watchdog = child.pid
      ? spawn('/bin/sh', ['-c', 'read -r _ || kill -9 "$0"', String(child.pid)], {
          stdio: ['pipe', 'ignore', 'ignore'],
          detached: true,
        })
      : undefined;
    watchdog?.stdin.on('error', () => undefined);
    this.#child = child;
    this.#logFile = logFile;
    this.exited = new Promise((resolve) => {
      const ended = (how: string): void => {
        watchdog?.stdin.end('\n');
        if (!this.#stopping) onCrash(new Error(`${name} ${how}. The end of ${logFile}:\n${this.#tail()}`));
        resolve();
      };
      child.once('error', (error) => ended(`could not start (${error.message})`));
      child.once('exit', (code, signal) => ended(`ended with ${signal ?? `status ${code}`}`));
    });
  }

  get exitCode(): number | null {
    return this.#child.exitCode;
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  async stop(signal: 'SIGTERM' | 'SIGKILL'): Promise<void> {
    this.#stopping = true;
    this.signal(signal);
    const timer = setTimeout(() => this.signal('SIGKILL'), STOP_GRACE_MS);
    await this.exited;
    clearTimeout(timer);
  }

  #tail(): string {
    return readFileSync(this.#logFile, 'utf8').trimEnd().split('\n').slice(-LOG_TAIL_LINES).join('\n');
  }
}
