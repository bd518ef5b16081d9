import { expect, test } from '@jest/globals';
import { start } from '../support/interlock.js';
import { findingsOfMutant } from '../support/mutant.js';

const ONE_WRITE = 'Both steps are part of one write.';
const SWEEP_ACKNOWLEDGES =
  'The path is stored already, and the sweep of pending unregisters acknowledges the record later.';
const NARROWS_A_RACE =
  'It only narrows a race with the attach and resize guards, which no cache can close. An integration test holds it.';
const FOUND_BY_PATH =
  'The other ID is also found by the path. The note serves a catalog that gives no paths. An integration test holds it.';
const ONLY_REPORTS = 'An Event is a report, and nothing depends on it or on its place.';

/** The mutants that neither `check` nor `verify` catches, and why each is harmless. */
const HARMLESS = {
  'ownership.yaml': {
    'release: drop 1 (call cns.acknowledge)': SWEEP_ACKNOWLEDGES,
    'release: swap 1 and 2 (call cns.acknowledge, run report-success)': 'The finalizer stays on until both are done.',
    'withdraw-green: swap 1 and 2 (status, condition)': ONE_WRITE,
    'undo-hand-over: drop 1 (call cns.acknowledge)': SWEEP_ACKNOWLEDGES,
    'finish-hand-over: drop 1 (call cns.acknowledge)': SWEEP_ACKNOWLEDGES,
    'finish-hand-over: swap 1 and 2 (call cns.acknowledge, run report-success)': SWEEP_ACKNOWLEDGES,
    'being-resized: drop 1 (run hold-back)':
      'The hand-over still waits and a resize always ends; only the status meanwhile differs. An integration test holds that.',
    'hand-over: swap 1 and 2 (call cns.locate, addFinalizer claimFinalizer)':
      'The look-up changes nothing, and both precede the unregister.',
    'take-out: swap 1 and 2 (addFinalizer cviFinalizer, patch)': ONE_WRITE,
    'take-out: drop 3 (confirm)': NARROWS_A_RACE,
    'take-out: swap 2 and 3 (patch, confirm)':
      'The finalizer still precedes the confirmation, and the path the unregister.',
    'take-out: swap 3 and 4 (confirm, call cns.unregister)': NARROWS_A_RACE,
    'take-out: drop 6 (call cns.acknowledge)': SWEEP_ACKNOWLEDGES,
    'take-out: swap 6 and 7 (call cns.acknowledge, run report-success)': SWEEP_ACKNOWLEDGES,
    'give-back case: drop 1 (patch)': FOUND_BY_PATH,
    'give-back case: swap 1 and 2 (patch, fail)': FOUND_BY_PATH,
    'hold-back: swap 1 and 2 (status, condition)': ONE_WRITE,
    'report-success: swap 1 and 2 (status, condition)': ONE_WRITE,
    'report-failure: swap 1 and 2 (status, condition)': ONE_WRITE,
  },
  'creation.yaml': {},
  'claim-release.yaml': {},
  'recovery.yaml': {
    'adopt: drop 1 (addFinalizer cviFinalizer)':
      'With the path stored, the audit finds the disk outside CNS and adds the finalizer.',
    'adopt: drop 2 (patch)': 'With the finalizer on, the table takes the path from the record itself.',
    'adopt: swap 1 and 2 (addFinalizer cviFinalizer, patch)': ONE_WRITE,
  },
  'audit.yaml': {
    'listed-again: swap 1 and 2 (status, condition)': ONE_WRITE,
    'listed-again: drop 3 (event)': ONLY_REPORTS,
    'strayed: drop 2 (event)': ONLY_REPORTS,
    'strayed: swap 1 and 2 (addFinalizer cviFinalizer, event)': ONLY_REPORTS,
  },
};

test.concurrent.each(Object.keys(HARMLESS))(
  'every dropped or swapped step of volume-ownership/%s is caught, or is listed as harmless',
  async (file) => {
    const { stdout, stderr } = await start([
      process.execPath,
      'test/verify/mutants.js',
      'volume-ownership',
      file,
      ...Object.keys(HARMLESS[file]),
    ]).ended;
    expect(stderr).toBe('');
    const results = Object.entries(JSON.parse(stdout));
    expect(results.filter(([, catcher]) => catcher !== null)).not.toEqual([]);
    expect(results.filter(([, catcher]) => catcher === null).map(([mutant]) => mutant)).toEqual(
      Object.keys(HARMLESS[file]),
    );
  },
);

test.each([0, 1])('verify catches a table that never looks the disk up by its path, with %i faults', async (faults) => {
  const mutant = ['volume-ownership/ownership.yaml', '!(result in ["", self.spec.volumeID])', 'result == "-"'] as const;
  expect(await findingsOfMutant(...mutant, '--scenario=other-id', `--faults=${faults}`)).toContain(
    'phase-tells-the-truth',
  );
});
