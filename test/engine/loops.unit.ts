import { describe, expect, test } from '@jest/globals';
import { advance } from '../../src/engine/advance.js';
import { newPass } from '../../src/engine/pass.js';
import { applyMergePatch } from '../../src/object/mergePatch.js';
import { checkpointAfter } from '../../src/reconcile/requeue.js';
import { wakesItsWriter } from '../../src/reconcile/wakeups.js';
import { compileFleet, editedFleet } from '../support/fleet.js';

const LAUNCH = 'do: [{ call: dock.launch, with: { name: "${self.metadata.name}" } }, status: { launched: true }]';
const LAST = '{ call: dock.launch, with: { name: last } }';
const fleet = (metadata = {}) => ({
  kind: 'Fleet',
  apiVersion: 'example.com/v1',
  metadata: { name: 'f', namespace: 'ns', uid: 'u', resourceVersion: '7', ...metadata },
  spec: { launch: true },
});
const ship = (name: string, uid = name) => ({
  kind: 'ConfigMap',
  metadata: { name, namespace: 'ns', uid, resourceVersion: '7', labels: { fleet: 'f' } },
  data: { bytes: '0' },
});

/** Gives the launch row passes, a second apart, until one is not cut short. Returns what each sent. */
function passesOf(
  steps: string,
  { self = () => fleet(), ships = () => [], write = () => ({ type: 'value', value: null }) },
) {
  const text = editedFleet(LAUNCH, `do: ${steps}`).replace('crowded: size(extra) > 0', 'crowded: size(extra) > 99');
  const [table] = compileFleet(text).controllers.get('fleet').tables;
  const passes = [];
  for (let checkpoint, cutShort = true; cutShort && passes.length < 10;) {
    const [index, sent] = [passes.length, []];
    let progress = advance(table, newPass({ self: self(index) }, index * 1000, false, checkpoint));
    while (progress.request && sent.length < 20) {
      const { request } = progress;
      const found = { ships: ships(index), 'the owner': [self(index)] }[request.variable] ?? [];
      if (request.type !== 'read') sent.push(request.input?.name ?? request.write.name.name);
      const reply = request.write ? write(request.write) : { type: 'value', value: found };
      progress = advance(table, JSON.parse(JSON.stringify(progress.pass)), { request, reply });
    }
    passes.push([...sent, ...(progress.outcome?.type === 'conflict' ? ['conflict'] : [])].join(' '));
    [checkpoint, cutShort] = [checkpointAfter(progress.pass, progress.outcome), progress.pass.cutShort];
  }
  return passes;
}

describe('a loop beyond its limit', () => {
  const over = (items: string, step: string) => `[{ forEach: '${items}', as: one, limit: 2, do: [${step}] }, ${LAST}]`;
  const CALLS = over('ships.map(it, it.metadata.name)', '{ call: dock.launch, with: { name: "${one}" } }');
  const listing = (...lists: string[]) => ({
    ships: (index) => [...(lists[index] ?? lists.at(-1))].map((name) => ship(name)),
  });

  test.each([
    ['stays as it is', ['abcde'], ['a b', 'c d', 'e last']],
    ['shrinks to the limit', ['abc', 'ab'], ['a b', 'last']],
    ['loses the finished items', ['abcde', 'cde', 'e'], ['a b', 'c d', 'e last']],
    ['keeps getting new items at its head', ['xyz', 'stz'], ['x y', 's t z last']],
  ])('calls once for each item of a list that %s', (_, lists, expected) => {
    expect(passesOf(CALLS, listing(...lists))).toEqual(expected);
  });

  test('starts afresh for an object that has been made again', () => {
    const self = (index) => fleet({ uid: index === 0 ? 'first' : 'second' });
    expect(passesOf(CALLS, { self, ...listing('abc') })).toEqual(['a b', 'a b', 'c last']);
  });

  test('reaches the end though the objects that it deletes come back', () => {
    const ships = (index) => [...'abc'].map((name) => ship(name, `${name}${index}`));
    expect(passesOf(over('ships', 'delete: one'), { ships })).toEqual(['a b', 'a b c last']);
  });

  test('writes the time to each item once', () => {
    const stored = Object.fromEntries([...'abcde'].map((name) => [name, ship(name)]));
    const write = ({ name: { name }, body }) => ({
      type: 'value',
      value: (stored[name] = applyMergePatch(stored[name], body)),
    });
    const steps = over('ships', '{ object: one, patch: { metadata: { annotations: { at: "${now}" } } } }');
    expect(passesOf(steps, { ships: () => Object.values(stored), write })).toEqual(['a b', 'c d', 'e last']);
  });
});

describe('a child', () => {
  const making = (verb: string) =>
    `[{ ${verb}: { kind: ConfigMap, metadata: { namespace: ns, name: child } }, owner: self }, ${LAST}]`;

  test.each([
    ['create', 'orphan', ''],
    ['apply', 'foregroundDeletion', ''],
    ['create', 'example.com/other', 'child last'],
  ])('to %s, of an owner that %s holds, sends "%s"', (verb, finalizer, sent) => {
    const self = () => fleet({ deletionTimestamp: '2030-01-01T00:00:00Z', finalizers: [finalizer] });
    expect(passesOf(making(verb), { self })).toEqual([sent]);
  });

  test('whose apply always conflicts ends the pass', () => {
    expect(passesOf(making('apply'), { write: () => ({ type: 'conflict' }) })).toEqual(['child conflict']);
  });

  test('that an apply has changed wakes its owner, unless that would cut a backoff short', () => {
    const outcomes = [{ type: 'done' }, { type: 'failed', fault: { retry: true } }];
    expect(outcomes.map((outcome) => wakesItsWriter({ verb: 'apply' }, outcome))).toEqual([true, false]);
  });
});
