import { expect, test } from '@jest/globals';
import { configOf } from '../../src/vsphere/config.js';
import { folderUrl } from '../../src/vsphere/diskNames.js';
import { parseGcfg } from '../../src/vsphere/gcfg.js';
import { chooseMethod } from '../../src/vsphere/ways.js';

const parseConfig = (file: string, text: string, env) => configOf(file, parseGcfg(file, text), env);
const withLines = (lines: string, env = {}) =>
  parseConfig('csi.conf', `[VirtualCenter "vc"]\nuser = a@b\n${lines}`, env).vCenters[0];

test.each([
  [String.raw`"a\\b#c;d\"e"`, String.raw`a\b#c;d"e`],
  ['a#b', 'a'],
  ['  a b  ; note', 'a b'],
  ['a"b c"d', 'ab cd'],
  ["'a'", "'a'"],
  ['" <é&> "', ' <é&> '],
  ['a\\\nb', 'ab'],
  ['a=b', 'a=b'],
])('password = %s reads as %s', (written, password) => {
  expect(withLines(`password = ${written}`).password).toBe(password);
});

test.each([
  ['password = "hunter2', /csi.conf:3: a quote is not closed/],
  [String.raw`password = "hunter2\x"`, /csi.conf:3: unknown escape/],
  [String.raw`password = hunter2\x`, /csi.conf:3: a backslash needs quotes/],
  ['password hunter2', /csi.conf:3: write a setting/],
  ['password = hunter2\ninsecure-flag =', /csi.conf:4: insecure-flag .* true or false/],
  ['password = hunter2\nuser = root', /csi.conf:4: user .* name@domain/],
  ['port = 443', /password .* is missing/],
])('%j is refused with the cause, and without the password', (lines, message) => {
  expect(() => withLines(lines)).toThrow(message);
  expect(() => withLines(lines)).not.toThrow('hunter2');
});

test('a file as Windows saves it, with defaults, repeats and unknown keys, gives each vCenter its own values', () => {
  const text = [
    '\uFEFF[global]',
    'Supervisor-ID = sv',
    'user = "CORP\\\\svc-k8s"',
    'password = old',
    'Datacenters = "a, folder/b"',
    'new-key',
    '[Labels]',
    'x = 1',
  ]
    .concat([
      '[VirtualCenter "One"] # first',
      'port = 1',
      'port = 8443',
      'insecure-flag',
      '[virtualcenter "two"]',
      'password = own',
    ])
    .join('\r\n');
  const shared = { user: 'CORP\\svc-k8s', datacenters: ['a', 'folder/b'] };
  expect(parseConfig('csi.conf', text, { VSPHERE_PASSWORD: 'from-env' })).toMatchObject({
    clusterID: 'vSphereSupervisorID-sv',
    vCenters: [
      { ...shared, host: 'One', port: 8443, password: 'from-env', insecure: true },
      { ...shared, host: 'two', port: 443, password: 'own', insecure: false },
    ],
  });
});

test('a disk path becomes a folder URL, and anything else is an error', () => {
  const vCenter = { host: 'vc', port: 443 };
  expect(folderUrl(vCenter, 'eu/dc 1', ' [a&b é]  my vm/d#1.vmdk ')).toBe(
    'https://vc:443/folder/my%20vm/d%231.vmdk?dcPath=eu%2Fdc+1&dsName=a%26b+%C3%A9',
  );
  for (const path of ['ds/f.vmdk', '[ds', '[ds] ', '[] f.vmdk'])
    expect(() => folderUrl(vCenter, 'dc', path)).toThrow('not a path');
});

test('no setting makes a plain disk on a server that would lose its ID', () => {
  for (const wanted of ['auto', 'CnsUnregisterVolumeEx', 'CnsUnregisterVolume', 'CnsDeleteVolume'] as const) {
    for (const apiVersion of ['6.5', '8.0.3.0', '9.1.0.0', '']) {
      expect(() => chooseMethod({ apiVersion, twoPhase: true }, wanted, 'LEGACY_DISK')).toThrow('old volume ID');
    }
  }
  expect(() => chooseMethod({ apiVersion: '9.2', twoPhase: true }, 'CnsDeleteVolume', 'LEGACY_DISK')).toThrow(
    'offers only',
  );
  expect(chooseMethod({ apiVersion: '10.0', twoPhase: false }, 'auto', 'LEGACY_DISK')).toBe('CnsUnregisterVolume');
});
