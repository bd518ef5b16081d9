import type { Expression } from '../cel/expression.js';
import type { Json, KubeObject } from '../object/json.js';
import type { Bindings } from '../table/model.js';
import type { Query } from './pass.js';
import { acceptRead, nextRead } from './reading.js';
import { Variables } from './Variables.js';

/** Evaluates one expression outside any row, yielding each query that it needs. */
export function* evaluate(
  bindings: Bindings,
  expression: Expression,
  given: Record<string, Json> = {},
): Generator<Query, Json | undefined, KubeObject[]> {
  const held = { values: { ...given }, now: 0 };
  for (let read = nextRead(bindings, held, expression.reads); read; read = nextRead(bindings, held, expression.reads)) {
    acceptRead(bindings, held, read.variable, yield read.query);
  }
  return expression.evaluate(new Variables(bindings, held));
}

/** As `evaluate`, for queries that can be answered at once. */
export function evaluateWith(
  lookUp: (query: Query) => KubeObject[],
  bindings: Bindings,
  expression: Expression,
  given?: Record<string, Json>,
): Json | undefined {
  const evaluation = evaluate(bindings, expression, given);
  let next = evaluation.next([]);
  while (!next.done) next = evaluation.next(lookUp(next.value));
  return next.value;
}
