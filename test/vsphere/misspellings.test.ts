import { expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { parseGcfg } from '../../src/vsphere/gcfg.js';
import { misspellings } from '../../src/vsphere/misspellings.js';
import { useSite } from './Site.js';

const site = useSite();
const warningsOf = (text: string) => misspellings('f', parseGcfg('f', text));

test.each([
  ['datacenter', 'datacenters'],
  ['ca_file', 'ca-file'],
  ['cafile', 'ca-file'],
  ['supervisor_id', 'supervisor-id'],
  ['passwd', 'password'],
  ['prot', 'port'],
  ['username', 'user'],
  ['insecure', 'insecure-flag'],
])('%s gets a warning that suggests %s', (written, meant) => {
  expect(warningsOf(`[Global]\n\n${written} = "hunter2"`)).toEqual([
    `f:3: the key "${written}" is ignored. Did you mean "${meant}"?`,
  ]);
});

test.each([
  ['\n[Virtual-Center "vc"]', 'f:2: the section [virtual-center] is ignored. Did you mean [VirtualCenter]?'],
  ['[Globals]', 'f:1: the section [globals] is ignored. Did you mean [Global]?'],
  ['[VirtualCenter "vc"]\ncluster-id = c', 'f:2: the key "cluster-id" is ignored. It belongs in [Global]'],
  ['[Global]\nPassw0rd1', 'f:2: this key is ignored. Did you mean "password"?'],
])('%j gets a warning with its line', (text, warning) => {
  expect(warningsOf(text)).toEqual([warning]);
});

test("the driver's other keys and sections get no warning", () => {
  const sections = {
    Global: `VCenterIP cluster-id supervisor-id Thumbprint cluster-distribution vc-client-timeout query-limit
      list-volume-threshold csi-auth-check-intervalinmin cnsregistervolumes-cleanup-intervalinmin`,
    'VirtualCenter "vc"': 'targetvSANFileShareClusters migration-datastore-url fileVolumeActivated host',
    'NetPermissions "a"': 'ips permissions rootsquash',
    GC: 'endpoint port cluster-kind cluster-api-version',
    Labels: 'zone region topology-categories',
    Snapshot: 'global-max-snapshots-per-block-volume',
    'TopologyCategory "a"': 'label',
    Workspace: 'datacenter',
  };
  const lines = Object.entries(sections).flatMap(([name, keys]) => [`[${name}]`, ...keys.split(/\s+/)]);
  expect(warningsOf(lines.join('\n'))).toEqual([]);
});

test('the log and doctor have the warning, also when the misspelling makes the file unusable', async () => {
  writeFileSync(site.path('csi-vsphere.conf'), '[VirtualCenter "vc"]\nuser = a@b\npasword = hunter2');
  const found = await site.start().diagnose();
  expect(found).toEqual([
    { level: 'warning', message: expect.stringMatching(/csi-vsphere.conf:3: the key "pasword"/) },
    { level: 'error', message: expect.stringContaining('password of VirtualCenter "vc" is missing') },
  ]);
  expect(site.warnings).toEqual(found.map(({ message }) => message));
  expect(site.warnings.join()).not.toContain('hunter2');
});
