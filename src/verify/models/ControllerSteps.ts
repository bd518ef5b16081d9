import { type Pass, type Request, newPass } from '../../engine/pass.js';
import { queryOf } from '../../engine/reading.js';
import { Variables } from '../../engine/Variables.js';
import { type Json, type KubeObject, nameOfKey, objectKey } from '../../object/json.js';
import type { Read, Sweep, Table } from '../../table/model.js';
import { type Answer, cachedAnswers } from './cache.js';
import type { Cluster } from './Cluster.js';
import { Replies } from './Replies.js';
import { describeReply, describeRequest, sentenceAt, tellDecision, thirdPerson } from '../report/narration.js';
import type { Passes, Paused } from './Passes.js';
import type { Simulation } from './Simulation.js';
import { type Sentence, type State, type Transition, type View, withEntry } from '../search/state.js';
import type { SweepLists } from './SweepLists.js';

/** The clock moves on to the deadline that a pass has seen, and wakes whoever waits for it. */
function deadlineOf(state: State, { wakeAt }: Pass): Transition[] {
  if (wakeAt === undefined || wakeAt <= state.now) return [];
  const parked = Object.fromEntries(
    Object.entries(state.parked).filter(([, { pass }]) => (pass.wakeAt ?? Infinity) > wakeAt),
  );
  return [
    {
      to: { ...state, now: wakeAt, parked },
      cost: 'deadlines',
      tell: () => [{ text: 'Time passes, until the next deadline.' }],
    },
  ];
}

/** What the controller can do next, as the runtime would schedule it: start a pass, or carry out the request of one. */
export class ControllerSteps {
  readonly #simulation: Simulation;
  readonly #endings: Replies;
  readonly #lists: SweepLists;
  readonly #tableStarts: (
    table: string,
    subject: string,
    view: View,
    unsettled: Pass['unsettled'],
    now: number,
  ) => Paused[];
  readonly #subjectOf: (sweep: string, item: Json) => string;

  constructor(simulation: Simulation, cluster: Cluster, lists: SweepLists) {
    this.#simulation = simulation;
    this.#endings = new Replies(simulation, cluster);
    this.#lists = lists;
    this.#tableStarts = simulation.interner.memoize((table, subject, view, unsettled, now) => {
      const passes = simulation.passesOf(table);
      const { resource } = passes.program as Table;
      const { name, namespace } = nameOfKey(subject.slice(resource.kind.length + 1));
      const start = ({ found: [self], view: seen, behind }: Answer): Paused[] =>
        self && simulation.sees(self)
          ? passes
              .run(newPass({ self }, now, unsettled), seen)
              .map((paused) => ({ ...paused, behind: [...behind, ...paused.behind] }))
          : [];
      return resource.namespace && resource.namespace !== namespace
        ? []
        : cachedAnswers({ resource, name, namespace, by: undefined, live: false }, view).flatMap(start);
    });
    this.#subjectOf = simulation.interner.memoize((name, item) => {
      const sweep = simulation.passesOf(name).program as Sweep;
      const query = queryOf(sweep.reads.get('self') as Read, new Variables(sweep, newPass({ item }, 0)));
      return objectKey(sweep.resource.kind, { namespace: query?.namespace, name: query?.name ?? '' });
    });
  }

  from(state: State): Transition[] {
    const steps: Transition[] = [];
    for (const [subject, { program, pass }] of Object.entries(state.workers))
      this.#carryOut(state, subject, this.#simulation.passesOf(program), pass, steps);
    for (const { pass } of [...Object.values(state.workers), ...Object.values(state.parked)])
      steps.push(...deadlineOf(state, pass));
    for (const table of this.#simulation.tables) {
      for (const [subject, starts] of this.startsOf(table, state))
        for (const paused of starts)
          this.#start(state, subject, this.#simulation.passesOf(table), paused, 'fair', steps);
    }
    for (const sweep of this.#simulation.controller.sweeps) this.#startSweep(state, sweep, steps);
    return steps;
  }

  /** For each object that no pass is working on, how its next pass can begin. */
  startsOf(table: Table, state: State): [string, Paused[]][] {
    const { view, parked, unsettled, now } = state;
    return Object.keys({ ...view.objects, ...view.lag })
      .filter(
        (subject) =>
          subject.startsWith(`${table.resource.kind} `) &&
          !this.#isBusy(state, subject) &&
          !parked[`${table.name} ${subject}`],
      )
      .map((subject) => [
        subject,
        this.#tableStarts(table.name, subject, view, unsettled[this.#simulation.turnOf(subject)] ?? false, now),
      ]);
  }

  #isBusy({ workers }: State, subject: string): boolean {
    return this.#simulation.controller.agent ? Object.keys(workers).length > 0 : subject in workers;
  }

  #startSweep(state: State, sweep: Sweep, steps: Transition[]): void {
    const passes = this.#simulation.passesOf(sweep);
    if (!state.items[sweep.name]) {
      const items = withEntry(state.items, sweep.name, this.#lists.now(sweep.name, state.view.objects, state.outside));
      steps.push({
        to: { ...state, items },
        cost: 'fair',
        tell: () => [{ text: `The sweep ${sweep.name} makes its one list.`, position: sweep.position }],
      });
    }
    for (const item of state.items[sweep.name] ?? []) {
      const subject = this.#subjectOf(sweep.name, item);
      if (this.#isBusy(state, subject)) continue;
      const doubt = state.unsettled[this.#simulation.turnOf(subject)];
      const unsettled = doubt === true || (doubt === 'ask' && subject in state.view.objects);
      const fresh = !sweep.every || this.#lists.now(sweep.name, state.view.objects, state.outside).includes(item);
      for (const paused of passes.run(newPass({ item }, state.now, unsettled), state.view))
        this.#start(state, subject, passes, paused, fresh ? 'fair' : 'free', steps);
    }
  }

  #start(
    state: State,
    subject: string,
    passes: Passes,
    paused: Paused,
    cost: Transition['cost'],
    steps: Transition[],
  ): void {
    const { pass, outcome, mishap, behind } = paused;
    const tell = (): Sentence[] => [
      ...(cost === 'free'
        ? [{ text: `The sweep ${passes.program.name} takes up an item that it listed earlier.` }]
        : []),
      ...tellDecision(passes, undefined, paused, subject),
    ];
    if (outcome && behind.length === 0) steps.push(...deadlineOf(state, pass));
    const asked = state.unsettled[subject] === 'ask' && passes.program.kind === 'TransitionTable';
    const answered = asked
      ? { ...state, unsettled: withEntry(state.unsettled, subject, pass.unsettled ? true : undefined) }
      : state;
    // A pass that only reads moves the cache on, and a cache that has not moved can still do all that one which has can.
    const to = this.#land(outcome ? answered : { ...answered, view: paused.view }, subject, passes, paused, false);
    if (to !== state || mishap) steps.push({ to, cost: behind.length > 0 ? 'free' : cost, mishap, tell });
  }

  #carryOut(state: State, subject: string, passes: Passes, pass: Pass, steps: Transition[]): void {
    const request = passes.next(pass).request as Request;
    if (request.type === 'gate' || request.type === 'event' || (request.type === 'read' && !request.query.live)) {
      for (const paused of passes.run(pass, state.view)) {
        const to = this.#land({ ...state, view: paused.view }, subject, passes, paused, true);
        const tell = (): Sentence[] => tellDecision(passes, pass, paused, subject);
        steps.push({
          to,
          cost: paused.behind.length > 0 ? 'free' : 'fair',
          fails: paused.outcome?.type === 'failed',
          mishap: paused.mishap,
          tell,
        });
      }
      return;
    }
    for (const { state: next, reply, cost, changes = false, mishap, how } of this.#endings.of(
      state,
      subject,
      passes,
      pass,
      request,
    )) {
      const paused = passes.after(pass, reply, next.view);
      const opened = !pass.unsettled && paused.pass.unsettled === true;
      const unsettled = opened ? withEntry(next.unsettled, this.#simulation.turnOf(subject), true) : next.unsettled;
      const reads = request.type === 'read' && reply.type === 'value' ? [request.variable] : undefined;
      const text = (): string =>
        `The controller ${thirdPerson(describeRequest(request, pass))}${how?.() ?? describeReply(request, reply)}.`;
      steps.push({
        to: this.#land({ ...next, unsettled }, subject, passes, paused, true),
        cost,
        changes,
        mishap: mishap ?? paused.mishap,
        calls: request.type === 'call' && request.effect.settle !== undefined && reply.type === 'value',
        fails: paused.outcome?.type === 'failed',
        tell: () => [{ ...sentenceAt(passes, pass, text()), reads }, ...tellDecision(passes, pass, paused, subject)],
      });
    }
  }

  /** Puts the pass where the runtime would: waiting at its request, parked, or finished. */
  #land(state: State, subject: string, passes: Passes, { pass, outcome }: Paused, acted: boolean): State {
    const { program } = passes;
    const worker = { program: program.name, pass };
    if (!outcome) return { ...state, workers: withEntry(state.workers, subject, worker) };
    const ended = state.workers[subject] ? { ...state, workers: withEntry(state.workers, subject, undefined) } : state;
    if (program.kind === 'Procedure') return ended;
    const finished =
      outcome.type === 'failed'
        ? !outcome.fault.retry
        : outcome.type === 'done' && !passes.rowOf(pass)?.recheck && !pass.again;
    if (program.kind === 'Sweep') {
      if (program.every || !finished) return ended;
      return {
        ...ended,
        items: withEntry(
          ended.items,
          program.name,
          ended.items[program.name]?.filter((item) => item !== pass.values.item),
        ),
      };
    }
    // A pass that only read the cache would do nothing if it ran again on the same objects, so it needs no memory.
    const parks =
      finished && (outcome.type === 'failed' || !pass.wrote) && acted && (pass.wakeAt ?? Infinity) > state.now;
    const self = pass.values.self as KubeObject | null;
    return parks && self ? { ...ended, parked: withEntry(ended.parked, `${program.name} ${subject}`, worker) } : ended;
  }
}
