// The steps that make objects, and the one that deletes the children which are no longer wanted.
import { type Expression, compileTyped, readsOf } from '../../../cel/expression.js';
import { BOOL, listOf } from '../../../cel/valueType.js';
import type { Source } from '../../../source/Source.js';
import { WRITE_FAULTS } from '../../instruction.js';
import type { Resource } from '../../model.js';
import { compileManifest } from '../context.js';
import { childrenRead } from '../reads.js';
import { compileOwner } from './edits.js';
import { compileHandlers, isAfterFault } from './faults.js';
import type { Place } from './Place.js';
import { bindResult } from './variables.js';

export function compileCreateOrApply(op: 'create' | 'apply', step: Source, place: Place): Place {
  const { draft, scope } = place;
  const { resource, manifest } = compileManifest(step.at(op), scope, draft.context);
  const owner = step.at('owner').present ? compileOwner(step.at('owner'), resource, scope, draft.context) : undefined;
  const isChild = op === 'apply' && owner !== undefined;
  const controller = step.at('controller').present || isChild;
  const when = step.at('when').present ? compileTyped(step.at('when'), scope, BOOL) : undefined;
  if (when && step.at('as').present) step.at('as').failAtKey('With "when" there may be no value for "as". Remove one.');
  if (isChild && owner.value.text !== 'self') step.at('owner').fail('Only self can own what it applies.');
  if (isChild && place.pruned.has(resource))
    step.fail(`The prune before this would delete this ${resource.kind} on every pass. Put the prune after it.`);
  const watched = isChild ? [readChildren(step.at('owner'), resource, place)] : [];
  if (controller && !owner) step.at('controller').failAtKey('Say under "owner" who the controller is.');
  const namespace = resource.namespace ?? literalText(manifest.fields?.metadata?.fields?.namespace);
  const as = step.at('as').value as string | undefined;
  const on = new Map<string, number>();
  draft.code.emit(
    step,
    { op, resource, manifest, owner, controller, when, namespace, as, on },
    readsOf([{ reads: watched }, when, manifest, owner?.value]),
  );
  compileHandlers(step, WRITE_FAULTS, on, place);
  return bindResult(step, resource.type, place);
}

/** The text of a string that holds no `${}`. */
function literalText(expression: Expression | undefined): string | undefined {
  const parts = expression?.parts;
  return parts?.every((part) => typeof part === 'string') ? parts.join('') : undefined;
}

export function compilePrune(step: Source, place: Place): void {
  if (place.inLoop || isAfterFault(place))
    step.fail(
      'In a loop, or after a fault, this would delete children that have yet to be applied. Put it at the end of a row.',
    );
  for (const kind of step.at('prune').items()) {
    const resource = kind.lookUp('kind', place.draft.context.resources);
    const owned = readChildren(kind, resource, place);
    place.draft.code.emit(kind, { op: 'prune', resource, owned }, [owned]);
    place.pruned.add(resource);
  }
}

/** Adds a read of the children of this kind, and returns its name. That read wakes their owner when one changes or goes. */
function readChildren(source: Source, resource: Resource, { draft, scope }: Place): string {
  if (draft.reads.has('self') || !scope.variables.has('self')) source.fail('Only a TransitionTable can have children.');
  const name = `owned ${resource.kind}`;
  draft.reads.set(name, childrenRead(source, resource, scope));
  draft.types.set(name, listOf(resource.type));
  return name;
}
