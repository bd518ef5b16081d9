// Questions about what an expression says, answered from its syntax tree.
import type { ASTNode } from '@marcbachmann/cel-js';

/** The operands of a node, in the order in which they are written. */
export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value' || node.op === 'id') return [];
  const operands: unknown[] = [node.args].flat(2);
  return operands.filter((operand): operand is ASTNode => typeof operand === 'object');
}

/** The node and everything inside it. */
export function nodesOf(node: ASTNode): ASTNode[] {
  return [node, ...childrenOf(node).flatMap(nodesOf)];
}

/** For `a.b`, `a.?b` and `a["b"]`: the names from the variable on. Undefined for anything else. */
export function fieldPathOf(node: ASTNode): string[] | undefined {
  if (node.op === 'id') return [node.args];
  if (node.op !== '.' && node.op !== '.?' && node.op !== '[]' && node.op !== '[?]') return undefined;
  const [parent, key] = node.args;
  const field = typeof key === 'string' ? key : key.op === 'value' ? key.args : undefined;
  const path = fieldPathOf(parent);
  return path && typeof field === 'string' ? [...path, field] : undefined;
}

/** For `name == null` and `name != null`, in either order: the name. */
export function nullTestedIn(node: ASTNode): string | undefined {
  if (node.op !== '==' && node.op !== '!=') return undefined;
  const variable = node.args.find((operand) => operand.op === 'id');
  return node.args.some((operand) => operand.op === 'value' && operand.args === null) ? variable?.args : undefined;
}
