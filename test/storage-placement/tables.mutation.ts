import { expect, test } from '@jest/globals';
import { expectCaught, findingsOfMutant } from '../support/mutant.js';

const RESERVE = `    - object: chosen
      patch: { metadata: { annotations: { interlock.dev/reservations: '\${reserve(chosen, [{"claim": self, "size": size}])}' } } }
`;

test.each([
  [
    'a placement that does not commit on the pool',
    'place-claim',
    RESERVE,
    '',
    'two-placements',
    'no-pool-is-over-committed',
  ],
  [
    'peers from the cache',
    'place-claim',
    'live: true, errorAs: peersError',
    'errorAs: peersError',
    'two-peers',
    'required-peers-never-share-a-pool',
  ],
  [
    'a ledger that trusts the cache',
    'reservations',
    'unseen.exists(entry,',
    'false && unseen.exists(entry,',
    'two-placements',
    'no-pool-is-over-committed',
  ],
  [
    'no wait for a move that may still land',
    'decommission',
    'unsettled: moveMayBeOpen',
    'unsettled: "false"',
    'two-volumes',
    'a-claim-knows-where-its-volume-may-be',
  ],
  [
    'a move that is not marked as under way',
    'decommission',
    'datastoreUrl}\n            interlock.dev/migration-due: null',
    'datastoreUrl}',
    'two-volumes',
    'a-claim-knows-where-its-volume-may-be',
  ],
  [
    'a done that ignores the ledger',
    'decommission',
    'size(unplaced) > 0\n  expectsVolumes: size(awaited) > 0',
    'size(unplaced) < 0\n  expectsVolumes: size(residents) > 0',
    'placed-on-the-source',
    'done-means-empty',
  ],
  [
    'a drain that waits for a placement whose call has died',
    'decommission',
    'size(unplaced) > 0',
    'size(unplaced) < 0',
    'placed-on-the-source',
    'every-request-is-answered',
  ],
  [
    'a reservation that is withdrawn while its call can still annotate the claim',
    'decommission',
    '    - object: promised\n',
    '    - object: self\n',
    'placed-on-the-source',
    'done-means-empty',
  ],
  [
    'a turn that is taken in one step',
    'decommission',
    'interlock.dev/drain: Next',
    'interlock.dev/drain: Running',
    'two-drains',
    'one-drain-at-a-time',
  ],
  [
    'a result that stays',
    'decommission',
    'do: [status: { diskDecomm: null }]',
    'idle: true',
    'no-action',
    'no-stale-result',
  ],
  [
    'a left-over move that is not checked',
    'decommission',
    '"!(attemptsKey in notes)"',
    'here == ""',
    'left-over-move',
    'volumes-stay-on-their-host',
  ],
  [
    'a probe that needs the target pool',
    'decommission',
    '${lastMove}',
    '${move}',
    'target-removed',
    'a-claim-knows-where-its-volume-may-be',
  ],
])('verify catches %s', async (_, file, from, to, scenario, property) => {
  await expectCaught(property, `storage-placement/${file}.yaml`, from, to, `--scenario=${scenario}`);
});

test('verify catches a held pod that nothing wakes', async () => {
  const mutant = ['snapshot-topology/restore-claims.yaml', ': digest(answer)', ': "same"'] as const;
  expect(await findingsOfMutant(...mutant, '--scenario=late-snapshot')).toContain('pod-goes-when-it-can');
});

test('verify, with volume ownership, catches a drain that takes an unlisted volume for one that has not moved', async () => {
  const mutant = [
    'storage-placement/decommission.yaml',
    '{ inherited: false, volumeIs: Unlisted }',
    '{ inherited: true, volumeIs: Unlisted }',
  ] as const;
  expect(await findingsOfMutant(...mutant, '--scenario=with-volume-ownership', '--faults=0')).toContain(
    'a-claim-knows-where-its-volume-may-be',
  );
});
