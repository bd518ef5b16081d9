// What was written against the last release keeps working. The fixture is frozen: add to it at a release, and never edit it.
import { afterAll, expect, test } from '@jest/globals';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { PACKAGE_ROOT } from '../../src/project/loadProject.js';
import { scratchFolder } from '../support/cluster.js';
import { INTERLOCK, interlock, start } from '../support/interlock.js';

const RELEASE = join(PACKAGE_ROOT, 'test/fixtures/release-v0.1.0');
const released = JSON.parse(readFileSync(join(RELEASE, 'interface.json'), 'utf8'));
const scratch = scratchFolder();
afterAll(scratch.remove);

test.each(Object.entries(released.exports))('%s has its exports', async (entry, names) => {
  const script = `console.log(JSON.stringify(Object.keys(await import("${entry}"))))`;
  const { stdout } = await start([process.execPath, '--input-type=module', '-e', script]).ended;
  expect(JSON.parse(stdout)).toEqual(expect.arrayContaining(names));
});

test.each(Object.entries(released.flags))('%s has its flags', async (command, flags) => {
  const { stdout } = await interlock(command, '--help');
  expect(stdout.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm)).toEqual(expect.arrayContaining(flags));
});

test('a project of the release checks, verifies and synthesizes', async () => {
  cpSync(join(RELEASE, 'schema'), join(scratch.path, 'schema'), { recursive: true });
  for (const command of ['check', 'verify', 'synth'])
    expect(await interlock(command, '--project', scratch.path)).toMatchObject({ status: 0 });
});

test("the release's interlock.yaml gives the same objects, so an apply updates each in place", async () => {
  const env = { ...process.env, CDK8S_OUTDIR: join(scratch.path, 'shipped') };
  await start([...INTERLOCK, 'synth', `--config=${join(RELEASE, 'shipped-interlock.yaml')}`], { env }).ended;
  const objects = ['crds', 'interlock']
    .flatMap((file) => parseAllDocuments(readFileSync(join(env.CDK8S_OUTDIR, `${file}.k8s.yaml`), 'utf8')))
    .map((document) => document.toJS())
    .map(({ kind, metadata }) => [kind, metadata.namespace, metadata.name].filter(Boolean).join(' '));
  expect(objects).toEqual(expect.arrayContaining(released.objects));
});
