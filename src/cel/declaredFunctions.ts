// A table is compiled once, and then runs with the controller's code or with its model. So the code of a declared
// function is not part of the table: each evaluation brings it along, like the value of a variable.
import type { Json } from '../object/json.js';

export type Functions = Readonly<Record<string, (...args: Json[]) => Json>>;

/** The name under which an evaluation's variables hold its functions. No expression can spell it. */
export const FUNCTIONS = 'declared functions';

/** The CEL library gives a function only its arguments, so the variables wait here. Evaluation is synchronous. */
let current: ReadonlyMap<string, unknown> | undefined;

export function whileEvaluating<TVariables extends ReadonlyMap<string, unknown>>(
  variables: TVariables,
  evaluate: (variables: TVariables) => unknown,
): unknown {
  const outer = current;
  current = variables;
  try {
    return evaluate(variables);
  } finally {
    current = outer;
  }
}

export function callDeclaredFunction(name: string, args: Json[]): Json {
  const implementation = (current?.get(FUNCTIONS) as Functions | undefined)?.[name];
  if (!implementation) throw new Error(`the function ${name} has no implementation`);
  return implementation(...args);
}
