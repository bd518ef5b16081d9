import { applyMergePatch } from '../../object/mergePatch.js';
import { type Progress, type Reply, newPass } from '../../engine/pass.js';
import { THE_HOST } from '../../table/agent.js';
import type { Json, JsonObject, KubeObject } from '../../object/json.js';
import { type Resource, callsEffects } from '../../table/model.js';
import { formatPosition } from '../../source/problem.js';
import type { Move } from '../../table/verification.js';
import { CURRENT, isGarbage } from './apiServer.js';
import { currentAnswer } from './cache.js';
import type { Cluster, WriteResult } from './Cluster.js';
import { replyToWrite } from './Replies.js';
import { changesBetween } from '../report/narration.js';
import { evaluateNow } from './Passes.js';
import type { Simulation } from './Simulation.js';
import { type OpenCall, type Sentence, type State, type Transition, type View, withEntry } from '../search/state.js';

type Moved = Pick<WriteResult, 'state' | 'slipped' | 'mishap'>;

interface Possible {
  move: Move;
  /** Its variables, with the item of its `forEach`. */
  given: Record<string, Json>;
  /** The outside system as it leaves it. */
  outside: Json;
}

/** What can happen to the controller: the scenario's moves, garbage collection, late calls, time, and a crash. */
export class OutsideSteps {
  readonly #simulation: Simulation;
  readonly #cluster: Cluster;
  readonly #possible: (objects: View['objects'], outside: Json, gates: View['gates']) => Possible[];
  readonly #garbage: (objects: View['objects']) => [string, KubeObject][];

  constructor(simulation: Simulation, cluster: Cluster) {
    const { interner, verification, scenario } = simulation;
    this.#simulation = simulation;
    this.#cluster = cluster;
    this.#possible = interner.memoize((objects, outside, gates) =>
      scenario.moves.flatMap((move) => {
        const { each, when, change } = move;
        const items = each && (evaluateNow(verification, each.items, objects, { outside, gates }) as Json[]);
        return (items?.map((item) => ({ [each?.variable ?? '']: item })) ?? [{}]).flatMap((item): Possible[] => {
          const given = { ...item, outside, gates };
          if (when && evaluateNow(verification, when, objects, given) !== true) return [];
          const patch = change && (evaluateNow(verification, change, objects, given) as JsonObject);
          return [{ move, given, outside: patch ? interner.intern(applyMergePatch(outside, patch)) : outside }];
        });
      }),
    );
    this.#garbage = interner.memoize((objects) => {
      return Object.entries(objects).filter(([, object]) => isGarbage(object, Object.values(objects)));
    });
  }

  /** Edits and crashes are left out once their bounds are used up. */
  from(state: State, may: { edits: boolean; faults: boolean }): Transition[] {
    const { objects, gates } = state.view;
    const moves = this.#possible(objects, state.outside, gates).flatMap((possible) =>
      possible.move.automatic || may.edits ? this.#move(state, possible) : [],
    );
    return [...moves, ...this.#collect(state), ...this.#lateCalls(state), ...(may.faults ? this.#crashes(state) : [])];
  }

  #move(state: State, { move, given, outside }: Possible): Transition[] {
    const { interner } = this.#simulation;
    const gates = interner.intern({ ...state.view.gates, ...move.gates });
    const workers = this.#workersAfter(state, move, given);
    const start: Moved = { state: { ...state, outside, workers, view: { ...state.view, gates } } };
    const first = move.steps && this.#simulation.passesOf(move.steps).next(newPass(given, state.now));
    return (first ? this.#runMove(move, start, first) : [start])
      .filter(
        (moved) =>
          moved.mishap ||
          workers !== state.workers ||
          moved.state.outside !== state.outside ||
          moved.state.view.objects !== state.view.objects ||
          gates !== state.view.gates,
      )
      .map(({ state: to, slipped, mishap }) => {
        const how =
          slipped &&
          (slipped.how === 'stale'
            ? `The guard ${slipped.guard} allows it, on a stale cache.`
            : `The guard ${slipped.guard} fails open.`);
        this.#simulation.made.add(move);
        const cost = !move.automatic ? 'edits' : slipped ? 'free' : 'fair';
        const tell = (): Sentence[] => [
          { text: `${move.says}.${how ? ` ${how}` : ''}`, source: `move ${move.name}`, position: move.position },
        ];
        return { to, cost, mishap, tell, ...(slipped?.how === 'failed' && { alsoFault: true }) };
      });
  }

  /** With the pass of the procedure that the move asks, unless that very call is running. */
  #workersAfter({ workers, view, now }: State, { asks }: Move, given: Possible['given']): State['workers'] {
    if (!asks) return workers;
    const input = evaluateNow(this.#simulation.verification, asks.input, view.objects, given) ?? null;
    const subject = `the call ${asks.procedure.name} ${JSON.stringify(input)}`;
    const { pass, request } = this.#simulation.passesOf(asks.procedure).next(newPass({ input }, now));
    return request && !workers[subject] ? withEntry(workers, subject, { program: asks.procedure.name, pass }) : workers;
  }

  /** A move that the API server or the outside system refuses does not happen. */
  #runMove(move: Move, moved: Moved, { pass, request, outcome }: Progress): Moved[] {
    const { state } = moved;
    if (outcome?.type === 'failed' && outcome.fault.name === 'EvaluationError') {
      throw new Error(`${formatPosition(move.position)}: the move ${move.name} fails: ${outcome.fault.message}`);
    }
    if (outcome?.type === 'failed' && outcome.fault.name === 'Forbidden') this.#simulation.made.add(move);
    if (!request || !move.steps) return outcome?.type === 'done' ? [moved] : [];
    const passes = this.#simulation.passesOf(move.steps);
    const goOn = (next: Moved, reply: Reply): Moved[] => this.#runMove(move, next, passes.resume(pass, reply));
    if (request.type === 'write') {
      return this.#cluster
        .write(state, request.write, move.user)
        .flatMap((result) =>
          goOn(
            { state: result.state, slipped: result.slipped ?? moved.slipped, mishap: result.mishap ?? moved.mishap },
            replyToWrite(result),
          ),
        );
    }
    if (request.type !== 'call')
      return goOn(moved, {
        type: 'value',
        value: request.type === 'read' ? currentAnswer(request.query, state.view.objects) : null,
      });
    const { reply, outside } = this.#simulation.call(request.effect.name, request.input, state.outside);
    return goOn({ ...moved, state: { ...state, outside } }, reply);
  }

  #collect(state: State): Transition[] {
    return this.#garbage(state.view.objects).flatMap(([key, { kind, metadata }]) => {
      const resource = this.#simulation.project.resources.get(kind) as Resource;
      const name = { name: metadata.name, namespace: metadata.namespace };
      const [result] = this.#cluster.write(
        state,
        { verb: 'delete', resource, name, uid: metadata.uid, resourceVersion: CURRENT },
        'system:serviceaccount:kube-system:generic-garbage-collector',
      );
      return result?.changed
        ? [
            {
              to: result.state,
              cost: 'fair',
              tell: () => [{ text: `The garbage collector deletes ${key}, whose owner is gone.` }],
            },
          ]
        : [];
    });
  }

  #lateCalls(state: State): Transition[] {
    const landings = state.open.flatMap((call): Transition[] => {
      const { outside } = this.#simulation.call(call.effect, call.input, state.outside);
      const tell = (): Sentence[] => [
        { text: `The earlier call of ${call.effect} lands, after which ${changesBetween(state.outside, outside)}.` },
      ];
      const open = state.open.toSpliced(state.open.indexOf(call), 1);
      return outside === state.outside ? [] : [{ to: { ...state, outside, open }, cost: 'free', tell }];
    });
    const waiting = new Set([...Object.keys(state.unsettled), ...state.open.map(({ subject }) => subject)]);
    const expiries = [...waiting].map((subject): Transition => ({
      to: {
        ...state,
        unsettled: withEntry(state.unsettled, subject, undefined),
        open: state.open.filter((call) => call.subject !== subject),
      },
      cost: 'fair',
      tell: () => [{ text: `The settle time of ${subject} passes.` }],
    }));
    return [...landings, ...expiries];
  }

  /** A call that a pass was about to make may have been sent. */
  #crashes(state: State): Transition[] {
    const { controller } = this.#simulation;
    const inFlight = Object.entries(state.workers).flatMap(([subject, { program, pass }]): OpenCall[] => {
      const { request } = this.#simulation.passesOf(program).next(pass);
      return request?.type === 'call' && request.effect.settle
        ? [{ subject: this.#simulation.turnOf(subject), effect: request.effect.name, input: request.input }]
        : [];
    });
    return (inFlight.length > 0 ? [[], inFlight] : [[]]).map((sent: OpenCall[]) => {
      const open = [...state.open, ...sent];
      const calling = Object.entries(state.view.objects).filter(([, { kind }]) => callsEffects(controller, kind));
      const subjects = [...calling.map(([key]) => key), ...open.map(({ subject }) => subject)];
      const unsettled = controller.agent
        ? { [THE_HOST]: true as const }
        : Object.fromEntries(subjects.map((subject) => [subject, 'ask' as const]));
      const calls = sent.map(({ effect }) => `sends ${effect}, `).join('');
      return {
        to: { ...state, view: { ...state.view, lag: {} }, workers: {}, parked: {}, items: {}, open, unsettled },
        cost: 'faults',
        tell: () => [{ text: `The controller ${calls}crashes, and starts again.` }],
      };
    });
  }
}
