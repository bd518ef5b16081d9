import type { ASTNode, Environment, ParseResult } from '@marcbachmann/cel-js';
import { whyNotAssignable } from './assignable.js';
import { whileEvaluating } from './declaredFunctions.js';
import { type FunctionSignature, inferType } from './inferType.js';
import { fromCel } from './values.js';
import type { Json } from '../object/json.js';
import { type Position, formatPosition } from '../source/problem.js';
import { messageOf } from '../text/messageOf.js';
import type { Source } from '../source/Source.js';
import { suggest } from '../text/suggest.js';
import type { ValueType } from './valueType.js';

/** The values of variables, in CEL's representation. */
export type Activation = Map<string, unknown>;

/** A CEL expression, or a YAML value with expressions inside. */
export interface Expression {
  text: string;
  type: ValueType;
  /** The reads that must be made before it is evaluated, each after those that it needs. */
  reads: readonly string[];
  /** For a string: its literal pieces and its expressions, in order. */
  parts?: readonly (string | CelExpression)[];
  /** For a mapping or a list: what is under each key or index. */
  fields?: Readonly<Record<string, Expression>>;
  /** Undefined stands for an empty optional. */
  evaluate: (activation: Activation) => Json | undefined;
}

export interface CelExpression extends Expression {
  ast: ASTNode;
  /** Where each outside variable appears in `text`. */
  variables: readonly { name: string; start: number; end: number }[];
  evaluateCel: (activation: Activation) => unknown;
}

export interface Variable {
  type: ValueType;
  reads: readonly string[];
}

/** What an expression may use. */
export interface Scope {
  cel: Environment;
  functions: ReadonlyMap<string, FunctionSignature>;
  variables: ReadonlyMap<string, Variable>;
}

/** An expression failed on the values that it was given. */
export class ExpressionError extends Error {
  override readonly name: string = 'ExpressionError';

  constructor(position: Position, cause: unknown) {
    super(`${formatPosition(position)}: ${summaryOf(cause)}`);
  }
}

export function withVariable(scope: Scope, name: string, type: ValueType, reads: readonly string[] = []): Scope {
  return { ...scope, variables: new Map(scope.variables).set(name, { type, reads }) };
}

export function readsOf(parts: readonly (Pick<Expression, 'reads'> | undefined)[]): string[] {
  return [...new Set(parts.flatMap((part) => part?.reads ?? []))];
}

function summaryOf(error: unknown): string {
  return messageOf(error).split('\n')[0] ?? '';
}

function startOf(error: unknown): number {
  return (error as { range?: { start: number } }).range?.start ?? 0;
}

/** Compiles the CEL in a string value: all of it, or the part from `start` to `end`. */
export function compileCel(source: Source, scope: Scope, start: number = 0, end?: number): CelExpression {
  const text = String(source.value).slice(start, end);
  let parsed: ParseResult;
  try {
    parsed = scope.cel.parse(text);
  } catch (error) {
    const hint = text.includes('${') ? 'Write plain CEL here, without ${...}.' : 'Check the CEL syntax.';
    return source.failAt(start + startOf(error), `${summaryOf(error)}. ${hint}`);
  }
  const variables: CelExpression['variables'][number][] = [];
  const fail = (node: ASTNode, message: string): never => source.failAt(start + node.start, message);
  const variable = (name: string, node: ASTNode): ValueType => {
    variables.push({ name, start: node.start, end: node.end });
    const { type } = scope.variables.get(name) ?? {};
    return type ?? fail(node, `Unknown variable "${name}". ${suggest(name, scope.variables.keys())}`);
  };
  const type = inferType(parsed.ast, { cel: scope.cel, functions: scope.functions, variable, fail });
  // The evaluator's own checker needs to know which variables are optionals.
  const optionals = [...scope.variables].filter(
    ([name, it]) => it.type.kind === 'optional' && variables.some((used) => used.name === name),
  );
  if (optionals.length > 0)
    parsed = optionals
      .reduce((cel, [name]) => cel.registerVariable(name, 'optional<dyn>'), scope.cel.clone())
      .parse(text);
  const { error } = parsed.check();
  if (error) source.failAt(start + startOf(error), `${summaryOf(error)}.`);

  const { position } = source;
  const run = <T>(activation: Activation, finish: (value: unknown) => T): T => {
    try {
      return finish(whileEvaluating(activation, parsed));
    } catch (cause) {
      throw cause instanceof ExpressionError ? cause : new ExpressionError(position, cause);
    }
  };
  return {
    text,
    type,
    ast: parsed.ast,
    variables,
    reads: readsOf(variables.map(({ name }) => scope.variables.get(name))),
    evaluate: (activation) => run(activation, fromCel),
    evaluateCel: (activation) => run(activation, (value) => value),
  };
}

/** Compiles CEL that must give a value of this type. */
export function compileTyped(source: Source, scope: Scope, wanted: ValueType): CelExpression {
  const expression = compileCel(source, scope);
  if (expression.type.kind === 'optional') source.fail('This may be absent. Add .orValue(...) or .hasValue().');
  const reason = whyNotAssignable(expression.type, wanted);
  return reason === undefined ? expression : source.fail(reason);
}
