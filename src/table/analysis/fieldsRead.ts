import type { ASTNode } from '@marcbachmann/cel-js';
import { childrenOf, fieldPathOf, nullTestedIn } from '../../cel/syntax.js';
import { splitPath } from '../../object/json.js';
import type { Guard, Read } from '../model.js';
import { expressionsIn, isCel } from './expressions.js';

/** The paths under the variable that an expression takes. An empty one means that it takes the whole value. */
function pathsIn(node: ASTNode, variable: string): string[][] {
  if (nullTestedIn(node) === variable) return [];
  const path = fieldPathOf(node);
  if (path) return path[0] === variable ? [path.slice(1)] : [];
  return childrenOf(node).flatMap((child) => pathsIn(child, variable));
}

function pathsUnder(variable: string, declarations: unknown): string[][] {
  return expressionsIn(declarations).flatMap((it) => (isCel(it) ? pathsIn(it.ast, variable) : []));
}

/** Every field of the objects of one read on which a guard's verdict can depend, apart from their names. */
export function fieldsRead(guard: Guard, variable: string, { where, selector, by }: Read): string[][] {
  return [
    ...pathsUnder(variable === guard.each?.list ? guard.each.variable : variable, guard),
    ...pathsUnder('it', where),
    ...(selector ? [['metadata', 'labels']] : []),
    ...(by ? [splitPath(by.path)] : []),
  ];
}
