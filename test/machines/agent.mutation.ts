import { expect, test } from '@jest/globals';
import { interlock } from '../support/interlock.js';
import { findingsOfMutant } from '../support/mutant.js';

test("with upstream's order, verify finds the double reboot", async () => {
  const flags = ['--overlay=examples/upstream', '--scenario=soft-reboot', '--edits=0', '--format=json'];
  const [finding] = JSON.parse((await interlock('verify', 'machine-agent', ...flags)).stdout).reports[0].scenarios[0]
    .findings;
  expect(finding.name).toBe('one-restart-for-an-operation');
  expect(finding.story.map(({ text }) => text).join('\n')).toMatch(/slots.restart.*slots.restart/s);
});

test.each([
  [
    'a resumed reboot that ignores the InvocationID',
    'soft-reboot',
    'result.invocationID != self.status.invocationID',
    '"result.built == false"',
    'soft-reboot',
    'one-restart-for-an-operation',
  ],
  [
    'a quiesce that is not written down',
    'soft-reboot',
    '    - { call: journal.write, with: { down: true } }\n',
    '',
    'soft-reboot',
    'one-slot-serves',
  ],
  [
    "a reboot for another Machine's operation",
    'soft-reboot',
    'self.spec.machineRef == machineName',
    'true',
    'not-for-this-host',
    'others-operations-are-untouched',
  ],
  [
    'a roll-back that leaves the new slot running',
    'switching',
    '        - { call: slots.stop, with: { slot: "${entry.to}" } }\n',
    '',
    'cure',
    'never-two-slots',
  ],
  [
    'acknowledging the counter as it is at the end',
    'repave',
    '? entry.request.repaveCounter : served',
    '? asked : served',
    'repave',
    'node-is-of-the-version-asked-for',
  ],
])('verify catches %s', async (_, file, from, to, scenario, property) => {
  expect(
    await findingsOfMutant(`machine-agent/${file}.yaml`, from, to, `--scenario=${scenario}`, '--edits=1'),
  ).toContain(property);
});
