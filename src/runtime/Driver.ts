import { advance } from '../engine/advance.js';
import { evaluate } from '../engine/evaluate.js';
import type { Outcome, Pass, Reply, Request } from '../engine/pass.js';
import type { Expression } from '../table/expression.js';
import { type Json, type KubeObject, keyOf } from '../table/json.js';
import type { Bindings, Program } from '../table/model.js';
import { type ClusterView, changeOf } from './ClusterView.js';
import type { Effects } from './Effects.js';
import type { EventRecorder } from './EventRecorder.js';
import type { Gates } from './Gates.js';
import type { Logger } from './log.js';
import type { Waker } from './Wakeups.js';
import { type Writer, unavailable } from './Writer.js';

export interface World {
  view: ClusterView;
  writer: Writer;
  gates: Gates;
  events: EventRecorder;
  effects: Effects;
}

export interface PassResult {
  pass: Pass;
  outcome: Outcome;
  /** The changes that the pass itself made. */
  changes: Set<string>;
  /** The pass left a call or a write open. */
  opened: boolean;
}

/** Runs passes of one controller: hands each request of the engine to the world, and each reply back. */
export class Driver {
  constructor(readonly world: World) {}

  async run(program: Program, start: Pass, log: Logger, waker?: Waker): Promise<PassResult> {
    const changes = new Set<string>();
    let opened = false;
    let progress = advance(program, start);
    while (progress.request) {
      const { pass, request } = progress;
      const reply = await this.#serve(program, pass, request, log, waker);
      // Only the cache can tell whether an apply changed anything, so its wake-up has to stand.
      if (request.type === 'write' && request.write.verb !== 'apply' && reply.type === 'value') {
        changes.add(
          changeOf(
            request.write.resource.kind,
            keyOf(request.write.name),
            (reply.value as KubeObject | null) ?? undefined,
          ),
        );
      }
      progress = advance(program, pass, { request, reply });
      opened ||= pass.unsettled === false && progress.pass.unsettled === true;
    }
    return { pass: progress.pass, outcome: progress.outcome, changes, opened };
  }

  async evaluate(bindings: Bindings, expression: Expression, given?: Record<string, Json>): Promise<Json | undefined> {
    const evaluation = evaluate(bindings, expression, given);
    let next = evaluation.next([]);
    while (!next.done) next = evaluation.next(await this.world.view.read(next.value));
    return next.value;
  }

  async #serve(program: Program, pass: Pass, request: Request, log: Logger, waker: Waker | undefined): Promise<Reply> {
    const { view, gates, effects, writer, events } = this.world;
    const row = rowOf(program, pass);
    switch (request.type) {
      case 'read':
        return view.read(request.query, waker).then((value): Reply => ({ type: 'value', value }), unavailable);
      case 'gate':
        return { type: 'value', value: gates.isEnabled(request.gate, waker) };
      case 'call':
        log.debug({ row, effect: request.effect.name }, 'call');
        return effects.call(request.effect, request.input);
      case 'write': {
        const { verb, resource, name } = request.write;
        log.debug({ row, verb, kind: resource.kind, target: keyOf(name) }, 'write');
        return writer.write(request.write);
      }
      case 'event':
        await events.record(
          request.regarding,
          request.event,
          { controller: program.controller, action: row ?? program.name },
          log,
        );
        return { type: 'value', value: null };
    }
  }
}

export function rowOf(program: Program, pass: Pass): string | undefined {
  return pass.row === undefined ? undefined : program.rows[pass.row]?.name;
}
