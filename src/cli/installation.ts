import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Option } from 'commander';
import { readText } from '../project/loadProject.js';
import { type Installation, defaultInstallation, parseInstallation } from '../synth/installation.js';
import { clusterControllersOf } from '../table/agent.js';
import type { Project } from '../table/model.js';

const USUAL_FILE = 'interlock.yaml';

export function configOption(): Option {
  return new Option('--config <file>', `the installation (default: the project's ${USUAL_FILE})`).env(
    'INTERLOCK_CONFIG',
  );
}

export function loadInstallation(project: Project, root: string, named: string | undefined): Installation {
  const file = named ?? join(root, USUAL_FILE);
  if (!existsSync(file) && named) throw new Error(`there is no file ${named}`);
  if (!existsSync(file)) return defaultInstallation([...clusterControllersOf(project).values()]);
  const path = named ?? USUAL_FILE;
  return parseInstallation(project, { path, place: path, text: readText(file, path) });
}
