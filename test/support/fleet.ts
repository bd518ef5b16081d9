import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { compileProject } from '../../src/table/compile/compileProject.js';

export const FLEET_ROOT = join(PACKAGE_ROOT, 'test/fixtures/fleet');
export const FLEET_PATH = 'schema/fleet/fleet.yaml';
export const FLEET_TEXT = readFileSync(join(FLEET_ROOT, FLEET_PATH), 'utf8');

/** The fixture with one piece of its text replaced. */
export function editedFleet(from: string, to: string) {
  if (!FLEET_TEXT.includes(from)) throw new Error(`the fixture has no ${from}`);
  return FLEET_TEXT.replace(from, () => to);
}

export function compileFleet(text = FLEET_TEXT) {
  return compileProject([{ path: FLEET_PATH, place: 'fleet/fleet.yaml', text }]);
}
