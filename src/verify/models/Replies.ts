import { API_UNAVAILABLE, type Pass, type Reply, type Request } from '../../engine/pass.js';
import { programsOf } from '../../table/model.js';
import { currentAnswer } from './cache.js';
import { CONTROLLER, type Cluster, type WriteResult } from './Cluster.js';
import { textsIn } from '../search/generations.js';
import { changesBetween } from '../report/narration.js';
import type { Passes } from './Passes.js';
import type { Simulation } from './Simulation.js';
import type { State, Transition } from '../search/state.js';

/** One way in which a request can end. */
interface Ending {
  state: State;
  reply: Reply;
  cost: Transition['cost'];
  changes?: boolean;
  mishap?: Transition['mishap'];
  /** What to say of it, if the reply does not tell. */
  how?: () => string;
}

function injected(name: string, open: boolean): Reply {
  return { type: 'fault', fault: { name, message: 'a passing failure', retry: true }, open };
}

export function replyToWrite({ verdict }: WriteResult): Reply {
  if (verdict.type === 'refused')
    return { type: 'fault', fault: { name: verdict.name, message: verdict.message, retry: true }, open: false };
  return verdict.type === 'stored' ? { type: 'value', value: verdict.object ?? null } : verdict;
}

function costOfWrite({ slipped }: WriteResult): Transition['cost'] {
  return slipped ? (slipped.how === 'failed' ? 'faults' : 'free') : 'fair';
}

/** How a live read, a write or a call can end: as the models say, or with a fault. */
export class Replies {
  readonly #simulation: Simulation;
  readonly #cluster: Cluster;
  readonly #readsFaultName: boolean;

  constructor(simulation: Simulation, cluster: Cluster) {
    this.#simulation = simulation;
    this.#cluster = cluster;
    this.#readsFaultName = textsIn(programsOf(simulation.controller)).some((text) => text.includes('fault.name'));
  }

  of(state: State, subject: string, passes: Passes, pass: Pass, request: Request): Ending[] {
    const unreached: Ending = {
      state,
      reply: injected(API_UNAVAILABLE, false),
      cost: 'faults',
      how: () => ', but the request does not reach the API server',
    };
    if (request.type === 'read')
      return [
        { state, reply: { type: 'value', value: currentAnswer(request.query, state.view.objects) }, cost: 'fair' },
        unreached,
      ];
    if (request.type === 'write') {
      const results = this.#cluster.write(state, request.write, CONTROLLER, passes.program.kind !== 'Procedure');
      const done = results.map((result): Ending => ({
        state: result.state,
        reply: replyToWrite(result),
        cost: costOfWrite(result),
        // After any other write that is accepted, the runtime decides again, even if the server changed nothing.
        changes:
          result.changed ||
          (result.verdict.type === 'stored' && request.write.verb !== 'apply' && request.fact === undefined),
        mishap: result.mishap,
      }));
      const lost = done.filter(({ changes, cost }) => changes && cost !== 'faults');
      return [
        ...done,
        unreached,
        ...lost.map((ending): Ending => ({
          ...ending,
          reply: injected(API_UNAVAILABLE, true),
          cost: 'faults',
          how: () => ', but the reply is lost',
        })),
      ];
    }
    if (request.type !== 'call') return [];
    const { effect, input } = request;
    const { reply, outside } = this.#simulation.call(effect.name, input, state.outside);
    const changes = outside !== state.outside;
    const how = changes ? (): string => `, after which ${changesBetween(state.outside, outside)}` : undefined;
    const step = pass.at === undefined ? undefined : passes.program.code[pass.at];
    const handled = (name: string): boolean => this.#readsFaultName || (step?.op === 'call' && step.on.has(name));
    // A final fault is the model's to give. Of the others that no step tells apart, one stands for all.
    const passing = [...effect.faults].filter(([, { retry }]) => retry).map(([name]) => name);
    const unknown = this.#readsFaultName ? ['Error', 'DeadlineExceeded'] : ['Error'];
    const names = [
      ...passing.filter(handled),
      passing.find((name) => !handled(name)) ?? (effect.settle ? [] : unknown),
    ].flat();
    const unanswered = {
      ...state,
      open: [...state.open, { subject: this.#simulation.turnOf(subject), effect: effect.name, input }],
    };
    return [
      { state: changes ? { ...state, outside } : state, reply, cost: 'fair', changes, ...(how && { how }) },
      ...names.map((name): Ending => ({ state, reply: injected(name, false), cost: 'faults' })),
      ...(effect.settle ? unknown : []).map((name): Ending => ({
        state: unanswered,
        reply: injected(name, true),
        cost: 'faults',
        how: () => ', and gets no reply',
      })),
    ];
  }
}
