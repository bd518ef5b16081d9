// Which guards and mutations the admission thread answers by itself, and what they read.
import { nodesOf } from '../../../cel/tree.js';
import { expressionsIn, isCel } from '../../../table/analysis/expressions.js';
import { NAMESPACE_READS } from '../../../table/guard.js';
import type { Bindings, Controller, Guard } from '../../../table/model.js';

function bindingsBehind({ rules }: Guard, gates: Controller['gates']): Bindings[] {
  const asked = rules.flatMap(({ facts }) => facts).flatMap((fact) => (fact.form === 'gate' ? fact.gate : []));
  return [...rules, ...asked.flatMap((name) => gates.get(name) ?? [])];
}

/** The controller's code and the connection to the API server belong to the main thread. */
function needsOnlyCaches(bindings: Bindings): boolean {
  const nodes = expressionsIn(bindings).flatMap((it) => (isCel(it) ? nodesOf(it.tree) : []));
  // A Namespace is read live only if the cache lacks it, and such a request is passed on.
  const reads = [...bindings.reads].flatMap(([name, read]) => (name === NAMESPACE_READS.live ? [] : read));
  return nodes.every(({ op }) => op !== 'declared') && reads.every((it) => it.watch && !it.live && !it.within);
}

/** Each with its rules and its gates. */
export function copiedGuardsOf(controllers: readonly Controller[]): Map<Guard, Bindings[]> {
  return new Map(
    controllers
      .flatMap(({ guards, mutations, gates }) =>
        [...guards, ...mutations].map((guard): [Guard, Bindings[]] => [guard, bindingsBehind(guard, gates)]),
      )
      .filter(([, bindings]) => bindings.every(needsOnlyCaches)),
  );
}
