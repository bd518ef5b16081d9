import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { findBinaries } from '../../src/dev/binaries/findBinaries.js';
import { PROGRAMS } from '../../src/dev/binaries/release.js';
import { scratchFolder } from '../support/cluster.js';

let scratch, server, env, corrupt: string | undefined, requests: number;
const find = (folder?: string) =>
  findBinaries({ folder, env, spareCache: join(scratch.path, 'spare'), say: () => undefined });
const contents = (folder: string) => PROGRAMS.map((program) => readFileSync(join(folder, program), 'utf8'));
const sha256 = (content) => createHash('sha256').update(content).digest('hex');
const linuxOnly = process.platform === 'linux' ? test : test.skip;

function standInTool(name: string, script: string) {
  writeFileSync(join(env.PATH, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
const fillWith = (folder: string, text: string) =>
  `/bin/mkdir -p ${folder}; for p in ${PROGRAMS.join(' ')}; do printf ${text} > ${folder}/$p; done`;

beforeEach(async () => {
  [scratch, corrupt, requests] = [scratchFolder(), undefined, 0];
  const release = `etcd-v3.6.4-linux-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  for (const folder of [release, 'tools']) mkdirSync(join(scratch.path, folder));
  writeFileSync(join(scratch.path, release, 'etcd'), 'etcd');
  const archive = execFileSync('tar', ['-cz', release], { cwd: scratch.path });
  server = createServer((request, response) => {
    const name = basename(request.url);
    requests += 1;
    if (name === corrupt) response.end('tampered');
    else if (name === 'SHA256SUMS')
      response.end(`${sha256('other')}  etcd-v3.6.4-darwin.zip\n${sha256(archive)}  ${release}.tar.gz\n`);
    else response.end(name.endsWith('.tar.gz') ? archive : name.endsWith('.sha256') ? sha256(name.slice(0, -7)) : name);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const mirror = `http://127.0.0.1:${server.address().port}`;
  env = {
    PATH: join(scratch.path, 'tools'),
    HOME: scratch.path,
    INTERLOCK_KUBERNETES_MIRROR: mirror,
    INTERLOCK_ETCD_MIRROR: mirror,
  };
});
afterEach(() => {
  server.close().closeAllConnections();
  scratch.remove();
});

linuxOnly('with no conda tool the releases are downloaded once, and then come from the cache', async () => {
  const cache = await find();
  const downloads = requests;
  expect([contents(cache), await find(), requests]).toEqual([PROGRAMS, cache, downloads]);
});

linuxOnly('a download that fails its checksum is not kept, and the error says what to install', async () => {
  corrupt = 'kubectl';
  await expect(find()).rejects.toThrow(
    /kubectl does not match its published checksum\nInstall micromamba.*INTERLOCK_BINARIES/,
  );
  expect(readdirSync(join(scratch.path, '.cache', 'interlock'), { recursive: true })).toHaveLength(1);
});

test.each([
  ['conda', '"$5/bin"'],
  ['pixi', '.pixi/envs/default/bin'],
])('a stand-in %s is used when micromamba fails, before any download', async (tool, folder) => {
  standInTool('micromamba', 'exit 1');
  standInTool(tool, fillWith(folder, tool));
  expect([contents(await find()), requests]).toEqual([PROGRAMS.map(() => tool), 0]);
});

test('a home that cannot be written falls back to the project', async () => {
  standInTool('mamba', fillWith('"$5/bin"', 'x'));
  env.HOME = '/dev/null';
  expect(await find()).toContain(join(scratch.path, 'spare'));
});

test('a named folder comes first, and one that is incomplete is an error', async () => {
  await expect(find(env.PATH)).rejects.toThrow('has no executable etcd, kube-apiserver');
  for (const program of PROGRAMS) standInTool(program, '');
  expect([await find(env.PATH), requests]).toEqual([env.PATH, 0]);
});
