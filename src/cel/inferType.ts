import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import { noSuchField, notInEnum, whyNotAssignable } from './assignable.js';
import { own } from '../object/json.js';
import { suggest } from '../text/suggest.js';
import * as types from './valueType.js';
import { BOOL, DYN, NOTHING, STRING, type ValueType, describeType } from './valueType.js';
import { overloadResult, sampleOf } from './overloads.js';

export interface FunctionSignature {
  parameters: readonly ValueType[];
  returns: ValueType;
}

export interface Inference {
  cel: Environment;
  functions: ReadonlyMap<string, FunctionSignature>;
  /** The type of a variable that the expression does not bind itself. */
  variable: (name: string, node: ASTNode) => ValueType;
  fail: (node: ASTNode, message: string) => never;
}

type NodeOf<TOperator> = Extract<ASTNode, { op: TOperator }>;
const QUANTIFIERS = ['all', 'exists', 'exists_one'];

/** Types an expression against the schemas. The evaluator's checker knows no enums, and lets any field pass after `.?`. */
export function inferType(node: ASTNode, context: Inference): ValueType {
  switch (node.op) {
    case 'value':
      return typeof node.args === 'number' ? { kind: 'double' } : types.typeOfLiteral(node.args);
    case 'id':
      return context.variable(node.args, node);
    case '.':
    case '.?':
    case '[]':
    case '[?]':
      return inferAccess(node, context);
    case 'list':
      return types.listOf(types.unifyAll(node.args.map((item) => inferType(item, context))));
    case 'map':
      return inferMap(node, context);
    case '?:':
      expect(node.args[0], BOOL, context);
      return common(node, inferType(node.args[1], context), inferType(node.args[2], context), context);
    case '&&':
    case '||':
      for (const operand of node.args) expect(operand, BOOL, context);
      return BOOL;
    case '!_':
      return expect(node.args, BOOL, context);
    case '-_':
      return inferType(node.args, context);
    case 'call':
      return inferCall(node, context);
    case 'rcall':
      return inferMethod(node, context);
    case '==':
    case '!=':
    case '<':
    case '<=':
    case '>':
    case '>=':
    case 'in':
    case '+':
    case '-':
    case '*':
    case '/':
    case '%':
      return inferOperator(node, node.args, context);
  }
}

function expect(node: ASTNode, wanted: ValueType, context: Inference): ValueType {
  const type = plain(node, context);
  const reason = whyNotAssignable(type, wanted);
  return reason === undefined ? types.madeFrom(wanted, [type]) : context.fail(node, reason);
}

function plain(node: ASTNode, context: Inference): ValueType {
  const type = inferType(node, context);
  return type.kind === 'optional' ? context.fail(node, 'This may be absent. Add .orValue(...) or .hasValue().') : type;
}

function common(node: ASTNode, a: ValueType, b: ValueType, context: Inference): ValueType {
  return types.unify(a, b) ?? context.fail(node, `Cannot mix ${describeType(a)} with ${describeType(b)}.`);
}

function binding(name: ASTNode | undefined, type: ValueType, context: Inference): Inference {
  return { ...context, variable: (id, node) => (id === name?.args ? type : context.variable(id, node)) };
}

function inferAccess(node: NodeOf<'.' | '.?' | '[]' | '[?]'>, context: Inference): ValueType {
  const [target, key] = node.args;
  const outer = inferType(target, context);
  const type = types.unwrapOptional(outer);
  const name =
    typeof key === 'string' ? key : key.op === 'value' && typeof key.args === 'string' ? key.args : undefined;
  if (typeof key !== 'string')
    expect(key, type.kind === 'list' ? types.INT : type.kind === 'dyn' ? DYN : STRING, context);
  let result: ValueType;
  if (type.kind === 'object' && name !== undefined) {
    const at = typeof key === 'string' ? ({ ...node, start: node.end - name.length } as ASTNode) : key;
    result =
      own(type.fields, name) ??
      (type.open ? types.madeFrom(DYN, type.sensitive ? [type] : []) : context.fail(at, noSuchField(name, type)));
  } else if (type.kind === 'map' || (type.kind === 'list' && typeof key !== 'string')) result = type.of;
  else if (type.kind === 'dyn' || type.kind === 'object') result = types.madeFrom(DYN, [type]);
  else return context.fail(node, `A value of type ${describeType(type)} has no fields.`);
  return outer.kind === 'optional' || node.op.includes('?') ? types.optionalOf(result) : result;
}

function inferMap(node: NodeOf<'map'>, context: Inference): ValueType {
  for (const [key] of node.args) {
    if (types.holdsSensitive(expect(key, STRING, context))) context.fail(key, 'A key cannot be sensitive.');
  }
  const fields = node.args.map(([key, value]): [string, ValueType] => [
    key.op === 'value' ? String(key.args) : '',
    inferType(value, context),
  ]);
  const named = fields.length > 0 && fields.every(([name]) => name !== '');
  return named
    ? types.objectOf(Object.fromEntries(fields))
    : types.mapOf(types.unifyAll(fields.map(([, type]) => type)));
}

function inferOperator(node: ASTNode, [leftNode, rightNode]: [ASTNode, ASTNode], context: Inference): ValueType {
  const [left, right] = [plain(leftNode, context), plain(rightNode, context)];
  if (node.op === '==' || node.op === '!=' || (node.op === 'in' && right.kind === 'list')) {
    const other = node.op === 'in' && right.kind === 'list' ? right.of : right;
    common(node, left, other, context);
    if (rightNode.op === 'value' || rightNode.op === 'list') checkLiterals(rightNode, other, left, context);
    else if (leftNode.op === 'value') checkLiterals(leftNode, left, other, context);
    return BOOL;
  }
  if (node.op === '+' && left.kind === 'list' && right.kind === 'list') return common(node, left, right, context);
  const result =
    overloadResult(context.cel, `${sampleOf(left)} ${node.op} ${sampleOf(right)}`) ??
    context.fail(node, `Cannot apply "${node.op}" to ${describeType(left)} and ${describeType(right)}.`);
  return types.madeFrom(result, [left, right]);
}

function checkLiterals(node: ASTNode, literals: ValueType, compared: ValueType, context: Inference): void {
  if (literals.kind !== 'string' || compared.kind !== 'string' || !compared.values) return;
  const stray = literals.values?.find((value) => !compared.values?.includes(value));
  if (stray !== undefined) context.fail(node, notInEnum(stray, compared.values));
}

function inferCall(node: NodeOf<'call'>, context: Inference): ValueType {
  const [name, args] = node.args;
  const declared = context.functions.get(name);
  if (declared) {
    const count = declared.parameters.length;
    if (args.length !== count) context.fail(node, `${name}() takes ${count} arguments, not ${args.length}.`);
    const given = args.map((arg, index) => expect(arg, declared.parameters[index] ?? DYN, context));
    return types.madeFrom(declared.returns, given);
  }
  if (name !== 'has') return inferOverload(node, name, undefined, args, context);
  for (const arg of args) inferType(arg, context);
  return BOOL;
}

function inferMethod(node: NodeOf<'rcall'>, context: Inference): ValueType {
  const [name, receiverNode, args] = node.args;
  const [first, second, third] = args;
  if (receiverNode.op === 'id' && receiverNode.args === 'optional') {
    return types.optionalOf(first ? inferType(first, context) : NOTHING);
  }
  if (receiverNode.op === 'id' && receiverNode.args === 'cel' && second && third) {
    return inferType(third, binding(first, inferType(second, context), context));
  }
  const found = inferType(receiverNode, context);
  const receiver = found.kind === 'object' ? types.asMap(found) : found;
  if (receiver.kind === 'optional') {
    if (name === 'hasValue') return BOOL;
    if (name === 'value') return receiver.of;
    if (name === 'orValue' && first) return common(node, receiver.of, plain(first, context), context);
    if (name === 'or' && first) return common(node, receiver, inferType(first, context), context);
    return plain(receiverNode, context);
  }
  if (second && [...QUANTIFIERS, 'filter', 'map'].includes(name)) {
    const item =
      receiver.kind === 'list' ? receiver.of : receiver.kind === 'map' ? STRING : types.madeFrom(DYN, [receiver]);
    const inner = binding(first, item, context);
    if (name !== 'map' || third) expect(second, BOOL, inner);
    if (name === 'map') return types.listOf(inferType(third ?? second, inner));
    return name === 'filter' ? types.listOf(item) : BOOL;
  }
  const result = inferOverload(node, name, receiver, args, context);
  if (name === 'merge' && first) return types.unify(receiver, inferType(first, context)) ?? types.mapOf(result);
  return name === 'sortBy' || name === 'without' ? receiver : result;
}

function inferOverload(
  node: ASTNode,
  name: string,
  receiver: ValueType | undefined,
  args: ASTNode[],
  context: Inference,
): ValueType {
  const given = args.map((arg) => plain(arg, context));
  const call = (show: (type: ValueType) => string): string =>
    `${receiver ? `(${show(receiver)}).` : ''}${name}(${given.map(show).join(', ')})`;
  const result = overloadResult(context.cel, call(sampleOf));
  if (result) return name === 'size' ? result : types.madeFrom(result, [receiver ?? NOTHING, ...given]);
  const known = new Set([...context.cel.getDefinitions().functions.map((it) => it.name), ...context.functions.keys()]);
  if (!known.has(name)) return context.fail(node, `Unknown function "${name}". ${suggest(name, known)}`);
  const hint = name === 'orValue' || name === 'hasValue' ? ' Reach the field with ".?" to make it optional.' : '';
  return context.fail(node, `Cannot call ${call(describeType)}.${hint}`);
}
