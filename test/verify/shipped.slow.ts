import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT, loadProject } from '../../src/project/loadProject.js';
import { scratchFolder } from '../support/cluster.js';
import { interlock } from '../support/interlock.js';

const UPSTREAM = join(PACKAGE_ROOT, 'examples/upstream');
const TABLE = 'volume-ownership/ownership.yaml';

let overlay;
beforeEach(() => void (overlay = scratchFolder()));
afterEach(() => overlay.remove());

/** The story of each finding in the scenario with two VMs, by name. */
async function storiesWith(folder: string, ...flags: string[]) {
  const { status, stdout } = await interlock(
    'verify',
    'volume-ownership',
    '--scenario=two-vms',
    '--format=json',
    '--overlay',
    folder,
    ...flags,
  );
  const { findings } = JSON.parse(stdout).reports[0].scenarios[0];
  expect(status).toBe(1);
  return Object.fromEntries(findings.map(({ name, story }) => [name, story.map(({ text }) => text).join('\n')]));
}

function overlayTable(from: string, edit: (text: string) => string) {
  mkdirSync(join(overlay.path, 'volume-ownership'), { recursive: true });
  writeFileSync(join(overlay.path, TABLE), edit(readFileSync(join(from, TABLE), 'utf8')));
}

test('each of our controllers passes with its full bounds, and every row is reached', async () => {
  const { status, stdout } = await interlock('verify');
  for (const name of loadProject(PACKAGE_ROOT).controllers.keys()) expect(stdout).toContain(`${name} passes`);
  expect(stdout).toMatch(/^two-vms: ok \(up to 2 faults, 3 edits.* states\)$/m);
  expect(stdout).toMatch(/Assumed:.*volume-ownership passes/s);
  expect(stdout).not.toContain('Unreached rows');
  expect(status).toBe(0);
}, 1_200_000);

test("upstream's table strands a disk, loses a path, keeps a finalizer and never turns green again", async () => {
  const stories = await storiesWith(UPSTREAM, '--faults=1');
  expect(stories['unwanted-disk-is-in-cns']).toMatch(/calls cns.unregister.*removes vm-1.*picks the row with-csi/s);
  expect(stories['path-is-never-lost']).toMatch(
    /calls cns.unregister.*deletes the CsiVolumeInfo.*picks the row orphan/s,
  );
  expect(stories['finalizer-only-while-vm-managed']).toMatch(
    /calls cns.register.*ownership = CSIManaged.*picks the row with-csi/s,
  );
  expect(stories['generation-is-observed']).not.toMatch(/crash|fails|lost/);
  expect(stories['green-means-out-of-cns'] ?? '').not.toContain('picks the row with-vm');
});

test('the naive fix for that last one shows green on a registered disk', async () => {
  cpSync(UPSTREAM, overlay.path, { recursive: true });
  overlayTable(UPSTREAM, (text) => text.replace('idle: true # the naive fix: ', ''));
  expect((await storiesWith(overlay.path, '--faults=0'))['green-means-out-of-cns']).toMatch(
    /picks the row register.*adds vm-\d.*picks the row with-vm/s,
  );
});

test('our table without its settle wait shows a false green when a register lands late', async () => {
  overlayTable(join(PACKAGE_ROOT, 'schema'), (text) => text.replace(/^unsettled: .*/m, 'unsettled: "false"'));
  const story = (await storiesWith(overlay.path, '--faults=1'))['green-means-out-of-cns'];
  expect(story).toMatch(/removes vm-\d.*sends cns.register, crashes.*cns.isListed, which says false/s);
  expect(story).toContain('The earlier call of cns.register lands');
});
