import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';

export function start([command, ...args]: string[], options = {}) {
  const child = spawn(command, args, { cwd: PACKAGE_ROOT, ...options });
  const seen = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (seen.stdout += chunk));
  child.stderr.on('data', (chunk) => (seen.stderr += chunk));
  return { child, seen, ended: once(child, 'close').then(([status]) => ({ status, ...seen })) };
}

export const INTERLOCK = [process.execPath, join(PACKAGE_ROOT, 'bin', 'interlock.js')];

/** Runs the built command to its end. */
export function interlock(...args: string[]) {
  return start([...INTERLOCK, ...args]).ended;
}
