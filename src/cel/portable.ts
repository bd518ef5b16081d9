import type { ASTNode } from '@marcbachmann/cel-js';
import { nodesOf } from './syntax.js';

/** What our CEL and the API server's both have, with one meaning. */
const SHARED = new Set(
  (
    'has size int double string bool timestamp duration dyn matches startsWith endsWith contains join split trim ' +
    'all exists exists_one filter map hasValue value orValue or of none ' +
    'quantity compareTo isGreaterThan isLessThan'
  ).split(' '),
);

/** The API server refuses a list or a map of mixed types. Only constants of one type are sure to pass. */
function isPlainLiteral(items: readonly ASTNode[]): boolean {
  const kinds = new Set(items.map((item) => (item.op === 'value' ? typeof item.args : undefined)));
  return items.length < 2 || (kinds.size === 1 && !kinds.has(undefined));
}

/** Why the API server might not evaluate this as we do, or undefined. */
export function whyNotPortable(ast: ASTNode): string | undefined {
  for (const node of nodesOf(ast)) {
    if ((node.op === 'call' || node.op === 'rcall') && !SHARED.has(node.args[0])) return `it calls ${node.args[0]}()`;
    const items = node.op === 'list' ? node.args : node.op === 'map' ? node.args.map(([, value]) => value) : [];
    if (!isPlainLiteral(items)) return 'it builds a list or a map whose items may differ in type';
  }
  return undefined;
}
