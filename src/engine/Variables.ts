import { toCel } from '../table/cel/values.js';
import { type Json, own } from '../table/json.js';
import type { Bindings } from '../table/model.js';
import { DYN } from '../table/valueType.js';
import type { Pass } from './pass.js';

/**
 * A pass's values as CEL sees them. A derived value is computed when it is used, so it follows the pass's own writes,
 * and one that would fail does no harm behind a short circuit.
 */
export class Variables extends Map<string, unknown> {
  readonly #bindings: Bindings;
  readonly #pass: Pick<Pass, 'values' | 'now'>;

  constructor(bindings: Bindings, pass: Pick<Pass, 'values' | 'now'>) {
    super();
    this.#bindings = bindings;
    this.#pass = pass;
  }

  override get(name: string): unknown {
    if (this.has(name)) return super.get(name);
    if (name === 'now') return new Date(this.#pass.now);
    const derived = this.#bindings.derived.get(name);
    if (derived) return derived.evaluateCel(this);
    const held: Json | undefined = own(this.#pass.values, name);
    return toCel(
      held === undefined ? own(this.#bindings.constants, name) : held,
      this.#bindings.types.get(name) ?? DYN,
    );
  }
}
