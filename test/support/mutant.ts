import { expect } from '@jest/globals';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { scratchFolder } from './cluster.js';
import { interlock } from './interlock.js';

/** What `verify` finds once a piece of this file of `schema/` is replaced. */
export async function findingsOfMutant(file: string, from: string, to: string, ...flags: string[]) {
  const overlay = scratchFolder();
  const text = readFileSync(join(PACKAGE_ROOT, 'schema', file), 'utf8');
  expect(text).toContain(from);
  mkdirSync(join(overlay.path, dirname(file)));
  writeFileSync(
    join(overlay.path, file),
    text.replace(from, () => to),
  );
  const verifying = interlock('verify', dirname(file), '--format=json', `--overlay=${overlay.path}`, ...flags);
  const { stdout, stderr } = await verifying.finally(overlay.remove);
  expect(stderr).not.toContain('.yaml');
  return JSON.parse(stdout).reports[0].scenarios[0].findings.map(({ name }) => name);
}

/** Most mutants fail with no fault, which is by far the cheaper search. The rest get the scenario's own bound. */
export async function expectCaught(property: string, ...mutant: Parameters<typeof findingsOfMutant>) {
  if ((await findingsOfMutant(...mutant, '--faults=0')).includes(property)) return;
  expect(await findingsOfMutant(...mutant)).toContain(property);
}
