import { boundMember } from '../../engine/boundMember.js';
import type { EffectFault } from '../../engine/EffectFault.js';
import type { Reply } from '../../engine/pass.js';
import { THE_HOST, watchSelectorOf } from '../../table/agent.js';
import { isSelected } from '../../object/watchSelector.js';
import type { Json, JsonObject, KubeObject } from '../../object/json.js';
import { type Controller, type Project, type Row, type Runnable, type Table, programsOf } from '../../table/model.js';
import { messageOf } from '../../text/messageOf.js';
import type { Move, Scenario, Verification } from '../../table/verification.js';
import { cachedKinds } from './cache.js';
import { Interner } from '../search/Interner.js';
import type { Model } from './Model.js';
import { Passes } from './Passes.js';

type ModelMethod = (input: JsonObject, outside: Json) => Json | undefined;

/** The fixed parts of one scenario's search. */
export class Simulation {
  readonly interner = new Interner();
  readonly reached = new Set<Row>();
  /** The moves that took effect, or that a guard denied. */
  readonly made = new Set<Move>();
  /** Those that the scenario runs. */
  readonly tables: readonly Table[];
  readonly cached: ReadonlySet<string>;
  /** What an effect does to the outside system, and replies. */
  readonly call: (effect: string, input: JsonObject, outside: Json) => { reply: Reply; outside: Json };
  readonly #passes = new Map<Runnable | string, Passes>();

  constructor(
    readonly project: Project,
    readonly controller: Controller,
    readonly verification: Verification,
    readonly scenario: Scenario,
    model: Model,
  ) {
    this.tables = controller.tables.filter(({ name }) => scenario.tables?.includes(name) ?? true);
    this.cached = cachedKinds({ ...controller, tables: this.tables }, scenario);
    for (const program of programsOf(controller)) this.#passes.set(program.name, this.passesOf(program));
    const implementationOf = (owner: object | undefined, member: string, name: string): unknown =>
      boundMember(
        owner,
        member,
        `src/controllers/${controller.name}/model.ts has no model of ${name}. Add it, and build again.`,
      );
    for (const [name, declared] of controller.functions)
      declared.implementation = implementationOf(model.functions, name, name) as () => Json;
    const methods = new Map(
      [...controller.effects].map(([name, { group, method }]) => [
        name,
        implementationOf(model.effects?.[group], method, name) as ModelMethod,
      ]),
    );
    this.call = this.interner.memoize((name, input, outside) =>
      this.interner.intern(this.#call(name, methods.get(name) as ModelMethod, input, outside)),
    );
  }

  /** Whether the controller's cache would hold the object. */
  sees(object: KubeObject): boolean {
    return isSelected(object, watchSelectorOf(this.controller, object.kind));
  }

  /** Subjects that give the same answer take turns, and share a settle wait. */
  turnOf(subject: string): string {
    return this.controller.agent ? THE_HOST : subject;
  }

  /** By name for a table, guard or sweep. */
  passesOf(program: Runnable | string): Passes {
    const passes =
      this.#passes.get(program) ??
      new Passes(program as Runnable, this.interner, this.reached, (object) => this.sees(object));
    this.#passes.set(program, passes);
    return passes;
  }

  #call(name: string, method: ModelMethod, input: JsonObject, before: Json): { reply: Reply; outside: Json } {
    const effect = this.controller.effects.get(name);
    // Equal parts of a state are one object, and structuredClone would keep them so.
    const outside = JSON.parse(JSON.stringify(before)) as Json;
    let reply: Reply;
    try {
      reply = { type: 'value', value: method(input, outside) ?? null };
    } catch (error) {
      // By shape, as a model may have loaded its own copy of the package.
      const { fault } = error as Partial<EffectFault>;
      const declared = fault === undefined ? undefined : effect?.faults.get(fault);
      if (!fault || !declared)
        throw new Error(`the model of ${name} threw something that is not one of its faults: ${messageOf(error)}`);
      reply = { type: 'fault', fault: { name: fault, message: messageOf(error), retry: declared.retry }, open: false };
    }
    if (!effect?.settle && this.interner.intern(outside) !== this.interner.intern(before))
      throw new Error(`${name} is readOnly, but its model changes the outside system`);
    return { reply, outside };
  }
}
