// Admission for whoever answers the reads itself: `admit`, `test`, the audit, the checker and the admission thread.
import { advance } from '../engine/advance.js';
import { evaluate } from '../engine/evaluate.js';
import { type Outcome, type Pass, type Reply, type Request, newPass } from '../engine/pass.js';
import { type JsonObject, sameJson } from '../object/json.js';
import type { Guard, Mutation, Rule } from '../table/guard.js';
import type { Controller, Row } from '../table/model.js';
import { ExpressionError } from '../cel/expression.js';
import { type Admission, type Reading, valuesFor } from './admission.js';
import { type Violation, objectAfter, violationsOf, violationsOnError } from './verdicts.js';

export interface Circumstances {
  now: number;
  /** Those that the guards may ask for. */
  gates: Controller['gates'];
  /** The gates with a fixed value. */
  fixedGates?: ReadonlyMap<string, boolean> | undefined;
}

export interface Review {
  /** After a mutation. */
  object: JsonObject | null;
  violations: Violation[];
  /** Those that won. */
  rows: Row[];
  /** Why a rule could not decide, whatever `onError` made of that. */
  errors: string[];
}

/** A gate that cannot be evaluated is off. */
function* isEnabled(name: string, { gates, fixedGates }: Circumstances): Reading<boolean> {
  const gate = gates.get(name);
  try {
    return fixedGates?.get(name) ?? (gate !== undefined && (yield* evaluate(gate, gate.enabled)) === true);
  } catch (error) {
    if (error instanceof ExpressionError) return false;
    throw error;
  }
}

function* replyTo(request: Request, circumstances: Circumstances): Reading<Reply> {
  if (request.type === 'read') return { type: 'value', value: yield request.query };
  return { type: 'value', value: request.type === 'gate' && (yield* isEnabled(request.gate, circumstances)) };
}

export function* runRule(
  rule: Rule,
  start: Pass,
  circumstances: Circumstances,
): Reading<{ pass: Pass; outcome: Outcome }> {
  let progress = advance(rule, start);
  while (progress.request) {
    const { pass, request } = progress;
    progress = advance(rule, pass, { request, reply: yield* replyTo(request, circumstances) });
  }
  return progress;
}

/** By one guard or mutation, whatever its mode. */
export function* review(guard: Guard, admission: Admission, circumstances: Circumstances): Reading<Review> {
  const found: Review = { object: admission.object, violations: [], rows: [], errors: [] };
  let values;
  try {
    values = yield* valuesFor(guard, admission);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    // The API server evaluates `match`, so it is the failure policy that decides.
    const onError = guard.failurePolicy === 'Fail' ? 'deny' : 'allow';
    return { ...found, violations: violationsOnError({ ...guard, onError }, error.message), errors: [error.message] };
  }
  if (!values) return found;
  const seen = values.object;
  for (const rule of guard.rules) {
    const { pass, outcome } = yield* runRule(rule, newPass(values, circumstances.now), circumstances);
    values.object = objectAfter(values.object, pass, outcome);
    found.violations.push(...violationsOf(rule, pass, outcome));
    for (const { row } of pass.decided ?? []) found.rows.push(rule.rows[row] as Row);
    if (outcome.type === 'failed') found.errors.push(outcome.fault.message);
  }
  return values.object === seen ? found : { ...found, object: values.object as JsonObject };
}

/**
 * As the API server calls mutating webhooks: in order, with its defaults added after each change, and a second time
 * each one whose result another has changed since.
 */
export function* reviewByMutations(
  mutations: readonly Mutation[],
  admission: Admission,
  circumstances: Circumstances,
  withDefaults: (object: JsonObject) => JsonObject,
): Reading<Review> {
  const found: Review = { object: admission.object, violations: [], rows: [], errors: [] };
  const left = new Map<Mutation, Review['object']>();
  for (const mutation of [...mutations, ...mutations]) {
    if (left.get(mutation) === found.object) continue;
    const { object, violations, rows, errors } = yield* review(
      mutation,
      { ...admission, object: found.object },
      circumstances,
    );
    found.rows.push(...rows);
    found.errors.push(...errors);
    if (violations.length > 0) return { ...found, violations };
    if (object && !sameJson(object, found.object)) found.object = withDefaults(object);
    left.set(mutation, found.object);
  }
  return found;
}
