import type { Json, JsonObject, KubeObject } from '../../object/json.js';
import type { Property } from '../../table/verification.js';
import { messageOf } from '../../text/messageOf.js';
import { evaluateNow } from '../models/Passes.js';
import type { Simulation } from '../models/Simulation.js';
import type { State, View, Violation } from '../search/state.js';

/** With `error` if it could not be evaluated. */
export type Broken = Property & { error?: string };

type Which = 'invariants' | 'atRest';

/** Judges states and writes by what the Verification document says, less what the scenario waives. */
export class Properties {
  readonly #simulation: Simulation;
  readonly #brokenIn: (which: Which, objects: View['objects'], outside: Json, gates: View['gates']) => Broken[];
  readonly #brokenBy: (index: number, given: JsonObject, objects: View['objects']) => Broken[];

  constructor(simulation: Simulation) {
    const { interner, verification } = simulation;
    this.#simulation = simulation;
    this.#brokenIn = interner.memoize((which, objects, outside, gates) =>
      verification[which].flatMap((property) => this.#judge(property, objects, { outside, gates })),
    );
    this.#brokenBy = interner.memoize((index, given, objects) =>
      this.#judge(verification.writes[index] as Property, objects, given),
    );
  }

  brokenIn(which: Which, { view, outside }: State): Broken[] {
    return this.#brokenIn(which, view.objects, outside, view.gates);
  }

  /** For a change that the controller makes in this state. Null is an object that does not exist. */
  violationOfWrite(
    oldObject: KubeObject | null,
    object: KubeObject | null,
    { view, outside }: State,
  ): Violation | undefined {
    const given = { oldObject, object, outside, gates: view.gates };
    const [broken] = this.#simulation.verification.writes.flatMap(
      ({ resource, holds, judgesCreates, judgesDeletes }, index) => {
        const applies =
          (object ?? oldObject)?.kind === resource.kind && (oldObject ?? judgesCreates) && (object ?? judgesDeletes);
        return applies ? this.#brokenBy(index, given, holds.reads.length > 0 ? view.objects : {}) : [];
      },
    );
    if (!broken) return undefined;
    const { name, position, error } = broken;
    return error === undefined
      ? { kind: 'invariant', name, position, message: `A write breaks ${name}` }
      : { kind: 'error', name, position, message: `${name} cannot be evaluated: ${error}` };
  }

  #judge(property: Property, objects: View['objects'], given: JsonObject): Broken[] {
    const { verification, scenario } = this.#simulation;
    if (property.name in scenario.waives) return [];
    try {
      return evaluateNow(verification, property.holds, objects, given as Record<string, Json>) === true
        ? []
        : [property];
    } catch (error) {
      return [{ ...property, error: messageOf(error) }];
    }
  }
}
