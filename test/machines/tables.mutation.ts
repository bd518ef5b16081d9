import { expect, test } from '@jest/globals';
import { findingsOfMutant } from '../support/mutant.js';

test.each([
  ['a cycle with no finalizer', 'power', '      - addFinalizer: ${finalizer}\n', '', 'hard-reboot', 'host-is-on'],
  [
    'no wait for a ForceOff that may still land',
    'power',
    'unsettled: self.?status.redfish.cycle.hasValue()',
    'unsettled: "false"',
    'slow-bmc',
    'host-is-on',
  ],
  [
    'a roll-out with no limit',
    'roll-out',
    'size(listed) < self.spec',
    '0 < self.spec',
    'roll-out',
    'at-most-the-limit-are-unavailable',
  ],
  [
    'a roll-out that moves every Machine',
    'roll-out',
    'pin < newest && it',
    'pin < newest || false && it',
    'roll-out',
    'persons-pin-never-moves',
  ],
])('verify catches %s', async (_, file, from, to, scenario, property) => {
  expect(await findingsOfMutant(`machines/${file}.yaml`, from, to, `--scenario=${scenario}`, '--edits=1')).toContain(
    property,
  );
});
