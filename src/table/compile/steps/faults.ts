// The steps that raise a fault, handle it or dismiss it.
import { withVariable } from '../../../cel/expression.js';
import { compileTemplate } from '../../../cel/template.js';
import { STRING, type ValueType, objectOf } from '../../../cel/valueType.js';
import type { Source } from '../../../source/Source.js';
import { suggest } from '../../../text/suggest.js';
import type { Place } from './Place.js';

export const FAULT: ValueType = objectOf({ name: STRING, message: STRING });

export function withFault(place: Place): Place {
  return { ...place, scope: withVariable(place.scope, 'fault', FAULT) };
}

export function isAfterFault({ scope }: Place): boolean {
  return scope.variables.has('fault');
}

/** Compiles the step's `on` behind a jump that a success takes, and records in `on` where each handler begins. */
export function compileHandlers(step: Source, faults: readonly string[], on: Map<string, number>, place: Place): void {
  const { draft } = place;
  const entries = step.at('on').entries();
  if (entries.length === 0) return;
  draft.code.label();
  const skip = draft.code.emit(step, { op: 'jump', to: -1 });
  for (const [fault, handler] of entries) {
    if (!faults.includes(fault)) handler.failAtKey(`This step has no fault "${fault}". ${suggest(fault, faults)}`);
    on.set(fault, draft.block(handler, withFault(place)));
  }
  skip.to = draft.code.label();
}

export function compileFail(step: Source, { draft, scope }: Place): void {
  const message = compileTemplate(step.at('fail'), scope, STRING);
  draft.code.emit(step, { op: 'fail', message }, message.reads);
}

export function compileDismiss(step: Source, place: Place): void {
  if (!isAfterFault(place)) step.fail('There is no fault here. Put this under "on" or "onFault".');
  place.draft.code.emit(step, { op: 'dismiss' });
}
