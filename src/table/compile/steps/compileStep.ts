import type { Source } from '../../../source/Source.js';
import { stepFormats } from '../../format/steps.js';
import { formOf } from '../context.js';
import { compileCallStep } from './call.js';
import { compileCreateOrApply, compilePrune } from './children.js';
import { compileAnswer, compileConfirm, compileDecide, compileForEach, compileRun } from './controlFlow.js';
import { compileDismiss, compileFail } from './faults.js';
import type { Place } from './Place.js';
import { compileDelete, compileEditStep, compileEvent } from './writes.js';

/** A step that can bind a variable returns the place of the steps after it. */
export function compileStep(step: Source, place: Place): Place | void {
  const name = formOf(step, 'step', stepFormats);
  step.parse<unknown>(stepFormats[name]);
  switch (name) {
    case 'call':
      return compileCallStep(step, place);
    case 'patch':
    case 'status':
    case 'replace':
    case 'condition':
    case 'removeCondition':
    case 'addFinalizer':
    case 'removeFinalizer':
    case 'addOwner':
      return compileEditStep(name, step, place);
    case 'create':
    case 'apply':
      return compileCreateOrApply(name, step, place);
    case 'prune':
      return compilePrune(step, place);
    case 'delete':
      return compileDelete(step, place);
    case 'event':
      return compileEvent(step, place);
    case 'run':
      return compileRun(step, place);
    case 'forEach':
      return compileForEach(step, place);
    case 'confirm':
      return compileConfirm(step, place);
    case 'fail':
      return compileFail(step, place);
    case 'dismiss':
      return compileDismiss(step, place);
    case 'decide':
      return compileDecide(step, place);
    case 'reply':
    case 'refuse':
      return compileAnswer(name, step, place);
  }
}
