import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { RootFolder } from '../../src/controllers/machine-agent/image/RootFolder.js';
import { unpack } from '../../src/controllers/machine-agent/image/unpack.js';
import { scratchFolder } from '../support/cluster.js';

const hasGnuTar = spawnSync('tar', ['--version'], { encoding: 'utf8' }).stdout?.includes('GNU tar');
const rootTest = process.getuid() === 0 ? test : test.skip;

let scratch, source, root;
beforeEach(() => {
  scratch = scratchFolder();
  [source, root] = ['source', 'root'].map((name) => join(scratch.path, name));
  for (const folder of [source, root]) fs.mkdirSync(folder);
  fs.writeFileSync(join(source, 'su'), 'program');
  fs.chmodSync(join(source, 'su'), 0o6755);
});
afterEach(() => scratch.remove());

const gnuTar = (...args: string[]) => execFileSync('tar', ['-C', source, '-cf', '-', ...args], { maxBuffer: 2 ** 26 });
const stat = (name: string) => fs.lstatSync(join(root, name));
const edited = (archive: Buffer, from: string | RegExp, to: string) =>
  Buffer.from(archive.toString('latin1').replace(from, to), 'latin1');

function unpacked(archive: Buffer) {
  fs.writeFileSync(join(scratch.path, 'layer'), archive);
  return unpack(join(scratch.path, 'layer'), new RootFolder(root), AbortSignal.timeout(60_000));
}

/** As Go writes a large ID: 0 in the header, and the truth in a record. */
function withRecords(pax: Record<string, string>) {
  const archive = pack();
  archive.entry({ name: 'su', mode: 0o6755, uid: 0, gid: 0, pax }, 'program');
  archive.finalize();
  return buffer(archive);
}

rootTest('a setuid file belongs to the owner in its PAX records, and not to root', async () => {
  await unpacked(await withRecords({ uid: '3000000', gid: '4294967294' }));
  expect(stat('su')).toMatchObject({ uid: 3000000, gid: 4294967294, mode: 0o106755 });
});

test.each(['4294967295', '4294967296', '-1', '1e3', '12 ', 'root'])('the ID %j is refused', async (id) => {
  for (const key of ['uid', 'gid'])
    await expect(unpacked(await withRecords({ [key]: id }))).rejects.toThrow(
      'su has an owner or a group that is no number from 0 to 4294967294',
    );
  expect(fs.readdirSync(root)).toEqual([]);
});

test('a damaged record, or an archive that is cut short, is refused', async () => {
  const archive = await withRecords({ uid: '3000000' });
  for (const record of ['00 uid=', '14 uid=', '99 uid=', '15 uid:', 'xx uid='])
    await expect(unpacked(edited(archive, '15 uid=', record))).rejects.toThrow('a PAX record is damaged');
  await expect(unpacked(await withRecords({ mtime: 'noon' }))).rejects.toThrow('su has a damaged size, mode or time');
  for (const length of [100, 520, 1024, 1539])
    await expect(unpacked(archive.subarray(0, length))).rejects.toThrow('cut short');
});

test('the last file needs no padding', async () => {
  await unpacked((await withRecords({ comment: 'a=b\nc' })).subarray(0, 1536 + 'program'.length));
  expect(fs.readFileSync(join(root, 'su'), 'utf8')).toBe('program');
});

(hasGnuTar ? describe : describe.skip)('an archive by GNU tar', () => {
  const LARGE = ['--owner=:3000000', '--group=:3000001'];
  const GLOBAL = ['--format=pax', '--pax-option=uid=7,gid=8,delete=atime,delete=ctime', '--mtime=@5'];

  rootTest.each([
    ['PAX records', ['--format=pax', ...LARGE], [3000000, 3000001]],
    ['base 256', ['--format=gnu', ...LARGE], [3000000, 3000001]],
    ['a global header', GLOBAL, [7, 8]],
    ['a global header and records of its own', [...GLOBAL, '--owner=:3000000'], [3000000, 8]],
  ])('keeps an owner that is given in %s', async (_, flags, [uid, gid]) => {
    await unpacked(gnuTar(...flags, 'su'));
    expect(stat('su')).toMatchObject({ uid, gid, mode: 0o106755 });
  });

  test('is refused if a global header gives all files one name', async () => {
    await expect(unpacked(gnuTar('--format=pax', '--pax-option=path=x', 'su'))).rejects.toThrow('sets path for all');
  });

  test.each([
    ['pax', 10_000_000_000.5],
    ['pax', -1000],
    ['gnu', -1000],
  ])('in the format %s keeps long names, long links and the time %d', async (format, seconds) => {
    const name = 'é'.repeat(100);
    fs.symlinkSync(`/${name}`, join(source, name));
    await unpacked(gnuTar(`--format=${format}`, `--mtime=@${seconds}`, name, 'su'));
    expect([fs.readlinkSync(join(root, name)), stat('su').mtimeMs]).toEqual([`/${name}`, seconds * 1000]);
  });

  test('in the format ustar keeps a name that is split in two', async () => {
    const folder = 'd'.repeat(99);
    await unpacked(gnuTar('--format=ustar', `--transform=s,^,${folder}/,`, 'su'));
    expect(stat(`${folder}/su`).size).toBe(7);
  });

  function sparseFile(name: string, extents: number, size: number) {
    const file = fs.openSync(join(source, name), 'w');
    for (let at = 1; at <= extents; at += 1) fs.writeSync(file, `extent ${at}`, at * 16_384);
    fs.ftruncateSync(file, size);
    fs.closeSync(file);
    return name;
  }
  const pax = (version: string) => ['--sparse', '--format=pax', `--sparse-version=${version}`];

  test.each([
    ['GNU', ['--sparse', '--format=gnu']],
    ['PAX 0.0', pax('0.0')],
    ['PAX 0.1', pax('0.1')],
    ['PAX 1.0', pax('1.0')],
  ])('keeps sparse files in the form %s', async (_, flags) => {
    const names = [
      sparseFile('many-'.repeat(30), 70, 2_000_000),
      sparseFile('ends-in-data', 2, 32_776),
      sparseFile('hole', 0, 1_000_000),
      'su',
    ];
    const archive = gnuTar(...flags, ...names);
    expect(archive.length).toBeLessThan(1_000_000);
    await unpacked(archive);
    expect(fs.readdirSync(root).sort()).toEqual(names.toSorted());
    for (const name of names)
      expect(fs.readFileSync(join(root, name)).equals(fs.readFileSync(join(source, name)))).toBe(true);
    expect(stat('hole').blocks).toBeLessThan(100);
  });

  test.each([
    ['1.0', 'major=1', 'major=2', 'the unknown format 2.0'],
    ['1.0', 'realsize=9', 'realsize=1', 'a damaged map'],
    ['1.0', '\n32768\n', '\n16384\n', 'a damaged map'],
    ['0.1', /(map=16384,)\d/, '$19', 'a damaged map'],
    ['0.0', 'offset=16384', 'offset=1638x', 'a damaged map'],
  ])('is refused if a sparse file of PAX %s has %j changed to %j', async (version, from, to, why) => {
    const archive = edited(gnuTar(...pax(version), sparseFile('log', 2, 90_000)), from, to);
    await expect(unpacked(archive)).rejects.toThrow(`the sparse file log has ${why}`);
  });
});
