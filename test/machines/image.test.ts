import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readdirSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { buildSlot } from '../../src/controllers/machine-agent/buildSlot.js';
import { LoopbackServer } from '../../src/dev/LoopbackServer.js';
import { pathsOf } from '../../src/controllers/machine-agent/layout.js';
import { scratchFolder } from '../support/cluster.js';

const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;
const KUBELET = `/release/v1.34.0/bin/linux/${ARCHITECTURE}/kubelet`;
const sha256 = (content) => createHash('sha256').update(content).digest('hex');

let scratch, server, files, guard, rootfs;
beforeEach(async () => {
  scratch = scratchFolder();
  rootfs = pathsOf(scratch.path, 'kube1').rootfs;
  guard = () => undefined;
  files = {};
  for (const path of [KUBELET, KUBELET.replace(/let$/, 'ctl')])
    Object.assign(files, { [path]: 'program', [`${path}.sha256`]: `${sha256('program').toUpperCase()}  name\r\n` });
  server = await new LoopbackServer(async (request) => {
    const body = files[request.url.split('?')[0]];
    return guard(request) ?? (body ? { body } : { status: 404 });
  }).start();
});
afterEach(() => (server.stop(), scratch.remove()));

/** An entry is a header, or the name of a file that holds its name. */
async function tar(...entries) {
  const archive = pack();
  for (const entry of entries) {
    const header = typeof entry === 'string' ? { name: entry } : entry;
    archive.entry(header, header.type ? undefined : header.name);
  }
  archive.finalize();
  return buffer(archive);
}

function stored(where: string, content) {
  const digest = `sha256:${sha256(content)}`;
  files[`/v2/team/node/${where}/${digest}`] = content;
  return { digest };
}

/** Serves an index with this machine's variant after another's, and returns its name and digest. */
function publish(...layers: Buffer[]) {
  const manifest = stored('manifests', JSON.stringify({ layers: layers.map((layer) => stored('blobs', layer)) }));
  const other = { digest: `sha256:${'0'.repeat(64)}`, platform: { os: 'linux', architecture: 'other' } };
  const index = JSON.stringify({
    manifests: [other, { ...manifest, platform: { os: 'linux', architecture: ARCHITECTURE } }],
  });
  files['/v2/team/node/manifests/latest'] = index;
  return { name: `${new URL(server.url).host}/team/node`, ...stored('manifests', index) };
}

function build(image: string, registryAuthFile = '') {
  const spec = {
    version: 'v1.34.0',
    image,
    dns: '',
    labels: {},
    taints: [],
    cluster: { server: '', ca: 'ca', token: '' },
  };
  const settings = { kubernetesSource: `${server.url}/release/`, registryAuthFile };
  return buildSlot({
    root: scratch.path,
    slot: 'kube1',
    nodeName: 'a',
    spec,
    settings,
    signal: AbortSignal.timeout(60_000),
  });
}

const listing = (folder: string) => readdirSync(join(rootfs, folder), { recursive: true }).sort();

test('the layers of an image are laid over each other, with whiteouts, links and modes', async () => {
  const lower = await tar(
    ...[
      'opt/gone/a',
      'opt/kept',
      'opt/opaque/old',
      'opt/opaque/sub/old',
      'opt/becomes-folder',
      'etc/containerd/config.toml',
    ],
    { name: 'bin/su', mode: 0o4755, mtime: new Date(1000) },
    { name: 'bin/also', type: 'link', linkname: 'bin/su' },
    { name: 'dev/null', type: 'character-device' },
    { name: 'sh', type: 'symlink', linkname: '/bin/su' },
  );
  const upper = await tar('opt/.wh.gone', 'opt/opaque/sub/new', 'opt/opaque/.wh..wh..opq', {
    name: 'opt/becomes-folder/',
    type: 'directory',
  });
  const { name, digest } = publish(gzipSync(lower), upper);
  await build(`${name}:ignored@${digest}`);
  expect(listing('opt')).toEqual(['becomes-folder', 'kept', 'opaque', 'opaque/sub', 'opaque/sub/new']);
  expect(statSync(join(rootfs, 'bin/also'))).toMatchObject({ nlink: 2, mode: 0o104755, mtimeMs: 1000 });
  expect(readlinkSync(join(rootfs, 'sh'))).toBe('/bin/su');
  expect(readFileSync(join(rootfs, 'etc/containerd/config.toml'), 'utf8')).toBe('etc/containerd/config.toml');
  expect(statSync(join(rootfs, 'usr/local/bin/kubectl')).mode & 0o777).toBe(0o755);
  expect(statSync(join(rootfs, '..')).mode & 0o777).toBe(0o700);
});

test('no path or link of an image leads out of its slot', async () => {
  const outside = join(scratch.path, 'outside');
  mkdirSync(outside);
  writeFileSync(join(outside, 'precious'), 'kept');
  const links = [
    { name: 'etc', type: 'symlink', linkname: outside },
    { name: 'usr', type: 'symlink', linkname: '../../../../outside' },
    { name: 'file', type: 'symlink', linkname: join(outside, 'precious') },
  ];
  await build(publish(await tar(...links, 'etc/.wh.precious', 'usr/a', '../../../../outside/b', 'file')).name);
  expect(listing('outside')).toEqual(expect.arrayContaining(['a', 'b', 'local/bin/kubelet']));
  expect(existsSync(join(rootfs, outside, 'kubernetes/kubelet.json'))).toBe(true);
  await expect(
    build(publish(await tar({ name: 'hard', type: 'link', linkname: '../../../../outside/precious' })).name),
  ).rejects.toThrow('ENOENT');
  await expect(build(publish(await tar('.wh...')).name)).rejects.toThrow('hides nothing');
  await expect(
    build(publish(await tar({ name: 'loop', type: 'symlink', linkname: 'loop' }, 'loop/a')).name),
  ).rejects.toThrow('a loop');
  expect([readdirSync(outside), readFileSync(join(outside, 'precious'), 'utf8')]).toEqual([['precious'], 'kept']);
});

test('a private registry gets the login, and gives a token for it', async () => {
  const auth = Buffer.from('me:secret').toString('base64');
  guard = ({ url, headers: { authorization } }) => {
    if (url.startsWith('/token'))
      return authorization === `Basic ${auth}` ? { body: '{"token":"granted"}' } : { status: 401 };
    const headers = { 'www-authenticate': `Bearer realm="${server.url}/token",service="here"` };
    return url.startsWith('/v2') && authorization !== 'Bearer granted' ? { status: 401, headers } : undefined;
  };
  const { name } = publish(await tar('opt/a'));
  await expect(build(name)).rejects.toThrow(`cannot fetch ${server.url}/token: status 401`);
  const logins = join(scratch.path, 'config.json');
  writeFileSync(logins, JSON.stringify({ auths: { [server.url]: { auth } } }));
  await build(name, logins);
  expect(listing('opt')).toEqual(['a']);
});

test('a tarball is checked against its URL, or else the checksum beside it', async () => {
  const content = (files['/node.tgz'] = gzipSync(await tar('opt/a')));
  const url = `${server.url}/node.tgz?signature=secret`;
  await expect(build(url)).rejects.toThrow(`cannot fetch ${server.url}/node.tgz.sha256: status 404`);
  await expect(build(`${url}#sha256=${'0'.repeat(64)}`)).rejects.toThrow(
    `/node.tgz has the SHA-256 ${sha256(content)}`,
  );
  await expect(build(`${url}#md5=00`)).rejects.toThrow('64 hex digits');
  expect(listing('')).toEqual([]);
  files['/node.tgz.sha256'] = sha256(content);
  await build(url);
  expect(listing('opt')).toEqual(['a']);
});

test.each([
  ['a layer', /blobs/],
  ['a manifest', /manifests\/sha256/],
  ['a binary', /kubelet$/],
])('%s that is not what its digest says is refused', async (_, pattern) => {
  const { name } = publish(await tar('opt/a'));
  for (const path of Object.keys(files)) if (pattern.test(path)) files[path] += ' ';
  await expect(build(name)).rejects.toThrow('and should have');
  expect(existsSync(join(rootfs, 'usr/local/bin/kubelet'))).toBe(false);
});

test('what is no image is refused with the cause', async () => {
  await expect(build('node:latest')).rejects.toThrow('neither REGISTRY/NAME');
  await expect(build(publish(Buffer.from('text '.repeat(300))).name)).rejects.toThrow('cannot unpack');
  await expect(build(publish(await tar({ name: '.', type: 'symlink', linkname: 'a' })).name)).rejects.toThrow(
    'replaces its root',
  );
  const whole = await tar({ name: 'a'.repeat(2000) }, 'b');
  await expect(build(publish(gzipSync(whole).subarray(0, 60)).name)).rejects.toThrow('cannot unpack');
  await expect(build(publish(Buffer.from('fd377a585a00', 'hex')).name)).rejects.toThrow('xz');
});

const indexOf = (...manifests: object[]) => stored('manifests', JSON.stringify({ manifests }));
const nameOf = ({ digest }) => `${new URL(server.url).host}/team/node@${digest}`;

/** A manifest with one file, which is named after the platform in its config. */
async function imageFor(os?: string, architecture?: string) {
  const config = stored('blobs', JSON.stringify({ os, architecture }));
  const layers = [stored('blobs', await tar(`opt/${os}-${architecture}`))];
  return stored('manifests', JSON.stringify({ config, layers }));
}

test('our variant is found in an index inside an index, with or without a platform', async () => {
  const [ours, platform] = [await imageFor('linux', ARCHITECTURE), { os: 'linux', architecture: ARCHITECTURE }];
  await build(nameOf(indexOf({ ...indexOf({ ...ours, platform }), platform })));
  const others = indexOf(await imageFor('linux', 'other'), await imageFor('windows', ARCHITECTURE), await imageFor());
  await build(nameOf(indexOf(others, indexOf(ours))));
  expect(listing('opt')).toEqual([`linux-${ARCHITECTURE}`]);
  await expect(build(nameOf(indexOf(others)))).rejects.toThrow(`has no variant for linux/${ARCHITECTURE}`);
  const endless = Array.from({ length: 40 }).reduce((inner: object) => indexOf(inner, inner), others);
  await expect(build(nameOf(endless))).rejects.toThrow('in its first 32 manifests');
});

test('a lone manifest is refused if its config names another platform, or is not what its digest says', async () => {
  for (const [os, architecture] of [
    ['linux', 'other'],
    ['windows', ARCHITECTURE],
  ])
    await expect(build(nameOf(await imageFor(os, architecture)))).rejects.toThrow(
      `is for ${os}/${architecture}, and this host is linux/${ARCHITECTURE}`,
    );
  expect(listing('')).toEqual([]);
  const name = nameOf(await imageFor('linux', ARCHITECTURE));
  await build(name);
  expect(listing('opt')).toEqual([`linux-${ARCHITECTURE}`]);
  for (const path of Object.keys(files)) if (String(files[path]).startsWith('{"os"')) files[path] += ' ';
  await expect(build(name)).rejects.toThrow('and should have');
});
