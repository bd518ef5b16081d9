import { compileTyped } from '../../../cel/expression.js';
import { BOOL } from '../../../cel/valueType.js';
import type { Source } from '../../../source/Source.js';
import { stepFormats } from '../../format/steps.js';
import { compileCall } from '../context.js';
import { compileHandlers } from './faults.js';
import type { Place } from './Place.js';
import { bindResult } from './variables.js';

/** The call of an effect, its fault handlers, and the `cases` over its result. */
export function compileCallStep(step: Source, place: Place): Place {
  const { draft } = place;
  const { as } = step.parse(stepFormats.call);
  const { effect, input } = compileCall(step, 'call', place.scope, draft.context);
  if (as && !effect.output) step.at('as').failAtKey(`${effect.name} has no output. Remove "as".`);
  const on = new Map<string, number>();
  draft.code.emit(step, { op: 'call', effect, input, as, on }, input.reads);
  compileHandlers(step, [...effect.faults.keys()], on, place);
  const after = bindResult(step, effect.outputType, place);
  for (const item of step.at('cases').items()) {
    const unless = compileTyped(item.at('when'), after.scope, BOOL);
    const jump = draft.code.emit(item, { op: 'jump', to: -1, unless }, unless.reads);
    draft.block(item.at('do'), after);
    jump.to = draft.code.label();
  }
  return after;
}
