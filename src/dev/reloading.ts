import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { loadProject, sourcesOf } from '../project/loadProject.js';
import { messageOf } from '../text/messageOf.js';
import { INTERLOCK } from './commands.js';
import type { DevCluster } from './DevCluster.js';

// Polled: a watch loses the files that an editor saves by renaming.
const LOOK_EVERY_MS = 300;

export function stateOfSources(root: string): string {
  const stateOf = (file: string): unknown[] => [file, statSync(join(root, file), { throwIfNoEntry: false })?.ctimeMs];
  try {
    return JSON.stringify(sourcesOf(root).map(stateOf));
  } catch {
    return 'a folder is being moved';
  }
}

/** Until the cluster stops, takes up each change to the sources since they were in this state. A faulty one changes nothing. */
export async function keepReloading(
  cluster: DevCluster,
  root: string,
  since: string,
  say: (line: string) => void,
): Promise<void> {
  const { signal } = cluster;
  for (let [loaded, seen] = [since, since]; await sleep(LOOK_EVERY_MS, true, { signal }).catch(() => false);) {
    const before = seen;
    seen = stateOfSources(root);
    // One save may be several files.
    if (seen !== before || seen === loaded) continue;
    loaded = seen;
    try {
      // In a process of its own, as this one serves the stand-ins meanwhile.
      await promisify(execFile)(process.execPath, [...INTERLOCK.slice(1), 'build', `--project=${root}`], { signal });
      await cluster.reload(loadProject(root));
      say('Reloaded.');
    } catch (error) {
      const { stderr } = error as { stderr?: string };
      if (!signal.aborted) say(`Not reloaded:\n${stderr?.replace('Building...\n', '').trim() || messageOf(error)}`);
    }
  }
}
