// What the syntax tree of an `x-kubernetes-validations` rule says about it.
import type { ASTNode } from '@marcbachmann/cel-js';
import { libraryCel } from '../cel/library.js';
import { nodesOf } from '../cel/syntax.js';

export interface RuleTraits {
  /** It uses something that only the API server's CEL can type or evaluate. */
  needsTheServer: boolean;
  usesOldSelf: boolean;
  /** It treats `oldSelf` as an optional. */
  unwrapsOldSelf: boolean;
  /** It loops over `self` inside a loop over `self`. */
  isQuadratic: boolean;
}

const SERVER_FUNCTIONS = (
  'isURL url isIP ip isCIDR cidr isSemver semver isQuantity isInteger asApproximateFloat sign add sub isSorted sum ' +
  'min max indexOf lastIndexOf find findAll charAt replace reverse format quote distinct flatten slice sort sortBy ' +
  'first last optMap optFlatMap ofNonZeroValue transformList transformMap transformMapEntry existsOne'
).split(' ');
const SERVER_NAMESPACES = ['sets', 'format', 'ip', 'lists', 'strings'];
/** Our parser stops at the `?` of an optional item, as in `[?a]`, and at the backquote of an escaped field name. */
const SERVER_TOKENS = ['?', '`'];
const LOOPS = ['all', 'exists', 'exists_one', 'filter', 'map'];
const UNWRAPPERS = ['hasValue', 'value', 'orValue', 'optMap'];

/** The checker validates every write, so each rule is parsed only once. */
const known = new Map<string, RuleTraits>();

export function traitsOf(rule: string): RuleTraits {
  const traits = known.get(rule) ?? analyse(rule);
  known.set(rule, traits);
  return traits;
}

function analyse(rule: string): RuleTraits {
  let nodes: ASTNode[];
  try {
    nodes = nodesOf(libraryCel.parse(rule).ast);
  } catch (error) {
    const { range } = error as { range?: { start: number } };
    const needsTheServer = range !== undefined && SERVER_TOKENS.includes(rule.charAt(range.start));
    return { needsTheServer, usesOldSelf: false, unwrapsOldSelf: false, isQuadratic: false };
  }
  const methods = nodes.filter((node) => node.op === 'rcall');
  return {
    needsTheServer: nodes.some(isServerCall),
    usesOldSelf: nodes.some((node) => isVariable(node, 'oldSelf')),
    unwrapsOldSelf: methods.some(
      ({ args: [name, receiver] }) => UNWRAPPERS.includes(name) && isVariable(receiver, 'oldSelf'),
    ),
    isQuadratic: methods.some((node) => loopsOverSelf(node) && node.args[2].flatMap(nodesOf).some(loopsOverSelf)),
  };
}

function isVariable(node: ASTNode, name: string): boolean {
  return node.op === 'id' && node.args === name;
}

function isServerCall(node: ASTNode): boolean {
  if (node.op === 'call') return SERVER_FUNCTIONS.includes(node.args[0]);
  if (node.op !== 'rcall') return false;
  const [name, receiver, operands] = node.args;
  const hasTwoVariables = (name === 'all' || name === 'exists') && operands.length === 3;
  return hasTwoVariables || SERVER_FUNCTIONS.includes(name) || SERVER_NAMESPACES.some((it) => isVariable(receiver, it));
}

/** Such as `self.all(...)` or `self.filter(...).all(...)`. */
function loopsOverSelf(node: ASTNode): boolean {
  if (node.op !== 'rcall' || !LOOPS.includes(node.args[0])) return false;
  return isVariable(node.args[1], 'self') || loopsOverSelf(node.args[1]);
}
