import { type Scope, compileTyped, readsOf, withVariable } from '../../cel/expression.js';
import { stepFormats } from '../format/steps.js';
import { type Handlers, type Instruction, type Operation, type Target, WRITE_FAULTS } from '../instruction.js';
import { LIMITS, beyond } from '../../source/limits.js';
import type { Bindings, Fact, Read, Resource } from '../model.js';
import { Problems } from '../../source/problem.js';
import { ANYTHING } from '../../cel/sensitive.js';
import type { Source } from '../../source/Source.js';
import { suggest } from '../../text/suggest.js';
import { compileTemplate } from '../../cel/template.js';
import {
  BOOL,
  DYN,
  STRING,
  TIMESTAMP,
  type ValueType,
  listOf,
  madeFrom,
  objectOf,
  unifyAll,
  unwrapOptional,
} from '../../cel/valueType.js';
import { type Context, checkFreeName, compileCall, compileManifest, formOf } from './context.js';
import { childrenRead } from './reads.js';
import { type EditStep, compileEdits, compileOwner, resourceOf } from './edits.js';

const FAULT = objectOf({ name: STRING, message: STRING });
const EVENT = objectOf({ type: { kind: 'string', values: ['Normal', 'Warning'] }, reason: STRING, note: STRING }, [
  'type',
  'reason',
  'note',
]);

/** Compiles all the steps of one table or sweep into one list of instructions. */
export class StepCompiler {
  readonly code: Instruction[] = [];
  /** The types of the bindings, and of every variable that a step binds. */
  readonly types: Map<string, ValueType>;
  /** Those of the bindings, and one for each kind of child. */
  readonly reads: Map<string, Read>;
  readonly #scope: Scope;
  readonly #context: Context;
  readonly #derived: Bindings['derived'];
  readonly #facts: ReadonlyMap<string, Fact>;
  readonly #sequences: ReadonlyMap<string, Source>;
  /** The sequences that are being written out, each with the object that its steps write by default. */
  readonly #running: { name: string; object: Source }[] = [];
  /** An edit is not merged into the one before it when something jumps in between. */
  #lastLabel: number = 0;
  #stepCount: number = 0;
  #loopDepth: number = 0;
  /** The kinds that the row has pruned so far. */
  readonly #pruned = new Set<Resource>();

  constructor(
    bindings: Bindings & { facts?: readonly Fact[] },
    scope: Scope,
    sequences: ReadonlyMap<string, Source>,
    context: Context,
  ) {
    this.types = new Map(bindings.types).set('fault', FAULT).set('now', TIMESTAMP);
    const refusals = bindings.facts?.flatMap((fact) => (fact.form === 'dryRun' && fact.as ? [fact.as] : [])) ?? [];
    this.#scope = refusals.reduce(
      (outer, name) => withVariable(outer, name, STRING),
      withVariable(scope, 'now', TIMESTAMP),
    );
    this.reads = new Map(bindings.reads);
    this.#context = context;
    this.#derived = bindings.derived;
    this.#facts = new Map(bindings.facts?.map((fact) => [fact.name, fact]));
    this.#sequences = sequences;
  }

  /** Returns where the steps begin. */
  compileRow(steps: Source): number {
    this.#pruned.clear();
    return this.#block(steps, this.#scope);
  }

  compileOnFault(steps: Source): number {
    this.#pruned.clear();
    return this.#block(steps, withVariable(this.#scope, 'fault', FAULT));
  }

  #label(): number {
    return (this.#lastLabel = this.code.length);
  }

  #emit<T extends Operation>(source: Source, operation: T, reads: readonly string[] = []): T {
    const instruction = { ...operation, position: source.position, reads };
    this.code.push(instruction);
    return instruction;
  }

  /** Steps after which the pass ends. */
  #block(steps: Source, scope: Scope): number {
    const start = this.#label();
    this.#steps(steps, scope);
    this.#emit(steps, { op: 'end' });
    return start;
  }

  #steps(steps: Source, outer: Scope): void {
    const problems = new Problems();
    let scope = outer;
    for (const step of steps.items()) {
      // Sequences that run sequences multiply.
      if ((this.#stepCount += 1) === LIMITS.steps + 1)
        step.fail(`With its sequences written out, the table has ${beyond('steps', 'steps')}, which is the limit.`);
      if (this.#stepCount > LIMITS.steps) break;
      const next = problems.attempt(() => this.#step(step, scope));
      // Without the variable that this step binds, the later ones would only report its absence.
      if (!next && step.at('as').present) break;
      scope = next ?? scope;
    }
    problems.throwIfAny();
  }

  #step(step: Source, scope: Scope): Scope {
    const name = formOf(step, 'step', stepFormats);
    step.parse<unknown>(stepFormats[name]);
    switch (name) {
      case 'call':
        return this.#call(step, scope);
      case 'create':
      case 'apply':
        return this.#make(name, step, scope);
      case 'prune':
        this.#prune(step, scope);
        return scope;
      case 'delete': {
        const { target, reads } = this.#target(step.at('delete'), scope);
        this.#emit(step, { op: 'delete', target }, reads);
        return scope;
      }
      case 'event': {
        const { target, reads } = this.#target(step.at('object'), scope);
        const event = compileTemplate(step.at('event'), scope, EVENT);
        this.#emit(step, { op: 'event', target, event }, readsOf([{ reads }, event]));
        return scope;
      }
      case 'fail': {
        const message = compileTemplate(step.at('fail'), scope, STRING);
        this.#emit(step, { op: 'fail', message }, message.reads);
        return scope;
      }
      case 'dismiss':
        if (!scope.variables.has('fault')) step.fail('There is no fault here. Put this under "on" or "onFault".');
        this.#emit(step, { op: 'dismiss' });
        return scope;
      case 'decide':
        if (scope.variables.has('fault')) step.fail('A pass that has failed is tried again by itself. Remove this.');
        if (this.#context.replies) step.fail('A procedure ends in "reply" or "refuse", or waits. Remove this.');
        this.#emit(step, { op: 'again' });
        return scope;
      case 'reply':
      case 'refuse':
        this.#answer(name, step, scope);
        return scope;
      case 'confirm':
        this.#confirm(step);
        return scope;
      case 'run':
        this.#run(step, scope);
        return scope;
      case 'forEach':
        this.#forEach(step, scope);
        return scope;
      default:
        this.#edit(name, step, scope);
        return scope;
    }
  }

  #bind(name: string, source: Source, type: ValueType, scope: Scope): Scope {
    checkFreeName(name, source, scope.variables);
    this.types.set(name, unifyAll([this.types.get(name) ?? type, type]));
    return withVariable(scope, name, type);
  }

  #bindResult(step: Source, type: ValueType, scope: Scope): Scope {
    const as = step.at('as');
    return as.present ? this.#bind(String(as.value), as, type, scope) : scope;
  }

  #target(given: Source, scope: Scope): { target: Target; reads: readonly string[] } {
    const source = [...this.#running.map(({ object }) => object), given].findLast(({ present }) => present) ?? given;
    const written = typeof source.value === 'string' ? source.value : 'self';
    const variable = written.replace(/\?$/, '');
    if (this.#derived.has(variable))
      source.fail(`"${variable}" is a derived value. Read the object by name to write it.`);
    const { type, reads } =
      scope.variables.get(variable) ??
      source.fail(`Unknown object "${variable}". ${suggest(variable, scope.variables.keys())}`);
    return {
      target: { variable, resource: resourceOf(type, source, this.#context), optional: written !== variable },
      reads,
    };
  }

  #edit(name: EditStep, step: Source, scope: Scope): void {
    const { target, reads: targetReads } = this.#target(step.at('object'), scope);
    const on: Handlers = new Map();
    if (step.at('on').present) this.#label();
    for (const compiled of compileEdits(name, step, target.resource, scope, this.#context)) {
      const status = compiled.status && target.resource.statusSubresource;
      const last = this.code.length > this.#lastLabel ? this.code.at(-1) : undefined;
      if (last?.op === 'edit' && last.target.variable === target.variable && last.status === status) {
        last.edits.push(compiled.edit);
        last.target = { ...target, optional: target.optional && last.target.optional };
        last.reads = readsOf([last, compiled]);
      } else {
        this.#emit(
          step,
          { op: 'edit', target, status, edits: [compiled.edit], on },
          readsOf([{ reads: targetReads }, compiled]),
        );
      }
    }
    this.#handlers(step, WRITE_FAULTS, on, scope);
  }

  #call(step: Source, scope: Scope): Scope {
    const { as } = step.parse(stepFormats.call);
    const { effect, input } = compileCall(step, 'call', scope, this.#context);
    if (as && !effect.output) step.at('as').failAtKey(`${effect.name} has no output. Remove "as".`);
    const on: Handlers = new Map();
    this.#emit(step, { op: 'call', effect, input, as, on }, input.reads);
    this.#handlers(step, [...effect.faults.keys()], on, scope);
    const after = this.#bindResult(step, effect.outputType, scope);
    for (const item of step.at('cases').items()) {
      const unless = compileTyped(item.at('when'), after, BOOL);
      const jump = this.#emit(item, { op: 'jump', to: -1, unless }, unless.reads);
      this.#block(item.at('do'), after);
      jump.to = this.#label();
    }
    return after;
  }

  #make(op: 'create' | 'apply', step: Source, scope: Scope): Scope {
    const { resource, manifest } = compileManifest(step.at(op), scope, this.#context);
    const owner = step.at('owner').present ? compileOwner(step.at('owner'), resource, scope, this.#context) : undefined;
    const controller = step.at('controller').present || (op === 'apply' && owner !== undefined);
    const when = step.at('when').present ? compileTyped(step.at('when'), scope, BOOL) : undefined;
    if (when && step.at('as').present)
      step.at('as').failAtKey('With "when" there may be no value for "as". Remove one.');
    if (op === 'apply' && owner && owner.value.text !== 'self')
      step.at('owner').fail('Only self can own what it applies.');
    if (op === 'apply' && owner && this.#pruned.has(resource))
      step.fail(`The prune before this would delete this ${resource.kind} on every pass. Put the prune after it.`);
    const watched = op === 'apply' && owner ? [this.#children(step.at('owner'), resource, scope)] : [];
    if (controller && !owner) step.at('controller').failAtKey('Say under "owner" who the controller is.');
    const written = step.at(op).at('metadata').at('namespace').value;
    const namespace =
      resource.namespace ?? (typeof written === 'string' && !written.includes('${') ? written : undefined);
    const as = step.at('as').value as string | undefined;
    const on: Handlers = new Map();
    this.#emit(
      step,
      { op, resource, manifest, owner, controller, when, namespace, as, on },
      readsOf([{ reads: watched }, when, manifest, owner?.value]),
    );
    this.#handlers(step, WRITE_FAULTS, on, scope);
    return this.#bindResult(step, resource.type, scope);
  }

  #prune(step: Source, scope: Scope): void {
    if (this.#loopDepth > 0 || scope.variables.has('fault'))
      step.fail(
        'In a loop, or after a fault, this would delete children that have yet to be applied. Put it at the end of a row.',
      );
    for (const kind of step.at('prune').items()) {
      const resource = kind.lookUp('kind', this.#context.resources);
      const owned = this.#children(kind, resource, scope);
      this.#emit(kind, { op: 'prune', resource, owned }, [owned]);
      this.#pruned.add(resource);
    }
  }

  /** Reading the children is what wakes their owner when one of them changes or goes. */
  #children(source: Source, resource: Resource, scope: Scope): string {
    if (this.reads.has('self') || !scope.variables.has('self'))
      source.fail('Only a TransitionTable can have children.');
    const name = `owned ${resource.kind}`;
    this.reads.set(name, childrenRead(source, resource, scope));
    this.types.set(name, listOf(resource.type));
    return name;
  }

  #handlers(step: Source, faults: readonly string[], on: Handlers, scope: Scope): void {
    const entries = step.at('on').entries();
    if (entries.length === 0) return;
    this.#label();
    const skip = this.#emit(step, { op: 'jump', to: -1 });
    for (const [fault, handler] of entries) {
      if (!faults.includes(fault)) handler.failAtKey(`This step has no fault "${fault}". ${suggest(fault, faults)}`);
      on.set(fault, this.#block(handler, withVariable(scope, 'fault', FAULT)));
    }
    skip.to = this.#label();
  }

  #answer(op: 'reply' | 'refuse', step: Source, scope: Scope): void {
    const type = this.#context.replies ?? step.fail('Only a Procedure has a caller to answer. Remove this step.');
    const value = compileTemplate(step.at(op), scope, op === 'reply' ? type : STRING);
    if (op === 'reply') return void this.#emit(step, { op, value }, value.reads);
    const message = compileTemplate(step.at('message'), scope, STRING);
    this.#emit(step, { op, name: value, message }, readsOf([value, message]));
  }

  #confirm(step: Source): void {
    const facts = step
      .at('confirm')
      .items()
      .map((name) => {
        const fact = name.lookUp('fact', this.#facts);
        return fact.form === 'expression' ? fact : name.fail('Only a fact that is an expression can be confirmed.');
      });
    const reads = readsOf(facts);
    this.#emit(step, { op: 'forget', variables: reads.filter((name) => name !== 'self') });
    this.#emit(step, { op: 'confirm', facts: facts.map(({ name, value }) => ({ name, value })) }, reads);
  }

  /** A sequence is written out at each use, so its parameters take their types from that use. */
  #run(step: Source, scope: Scope): void {
    const name = String(step.at('run').value);
    const steps = step.at('run').lookUp('sequence', this.#sequences);
    if (this.#running.some((outer) => outer.name === name))
      step.fail(`The sequence "${name}" runs itself. Let the table pick the row again instead.`);
    let inner = scope;
    const values = step
      .at('with')
      .entries()
      .map(([parameter, source]) => {
        const value = compileTemplate(source, scope, ANYTHING);
        inner = this.#bind(parameter, source, unwrapOptional(value.type), inner);
        return { name: parameter, value };
      });
    if (values.length > 0) this.#emit(step, { op: 'bind', values }, readsOf(values.map(({ value }) => value)));
    this.#running.push({ name, object: step.at('object') });
    try {
      this.#steps(steps, inner);
    } finally {
      this.#running.pop();
    }
  }

  #forEach(step: Source, scope: Scope): void {
    const { as: variable, limit } = step.parse(stepFormats.forEach);
    const items = compileTyped(step.at('forEach'), scope, listOf(DYN));
    this.#emit(step, { op: 'loop', variable, items, limit }, items.reads);
    const top = this.#label();
    const next = this.#emit(step, { op: 'next', variable, exit: -1 });
    this.#loopDepth += 1;
    try {
      this.#steps(
        step.at('do'),
        this.#bindResult(step, items.type.kind === 'list' ? items.type.of : madeFrom(DYN, [items.type]), scope),
      );
    } finally {
      this.#loopDepth -= 1;
    }
    this.#emit(step, { op: 'jump', to: top });
    next.exit = this.#label();
  }
}
