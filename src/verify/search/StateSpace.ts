import { type Json, type KubeObject, objectKey } from '../../object/json.js';
import { SchemaError } from '../../source/problem.js';
import { messageOf } from '../../text/messageOf.js';
import type { Property } from '../../table/verification.js';
import { applyWrite } from '../models/apiServer.js';
import { Cluster } from '../models/Cluster.js';
import { ControllerSteps } from '../models/ControllerSteps.js';
import { onlyComparesGenerations, withRankedGenerations } from './generations.js';
import { sentenceAt, tellDecision } from '../report/narration.js';
import { OutsideSteps } from '../models/OutsideSteps.js';
import { evaluateNow } from '../models/Passes.js';
import type { Simulation } from '../models/Simulation.js';
import type { Sentence, State, Transition, View } from './state.js';
import { SweepLists } from '../models/SweepLists.js';

/** With `error` if it could not be evaluated. */
export type Broken = Property & { error?: string };

const EPOCH = Date.UTC(2030, 0, 1);

/** One scenario as a graph: its first state, the steps from any state, and the properties that a state breaks. */
export class StateSpace {
  readonly #simulation: Simulation;
  readonly #lists: SweepLists;
  readonly #controller: ControllerSteps;
  readonly #outside: OutsideSteps;
  readonly #broken: (
    which: 'invariants' | 'atRest',
    objects: View['objects'],
    outside: Json,
    gates: View['gates'],
  ) => Broken[];
  readonly #ranked: (view: View, workers: State['workers'], parked: State['parked']) => View;

  constructor(simulation: Simulation) {
    const { interner, verification, scenario, controller } = simulation;
    const cluster = new Cluster(simulation);
    this.#simulation = simulation;
    this.#lists = new SweepLists(simulation);
    this.#controller = new ControllerSteps(simulation, cluster, this.#lists);
    this.#outside = new OutsideSteps(simulation, cluster);
    this.#broken = interner.memoize((which, objects, outside, gates) =>
      verification[which].flatMap((property) => {
        try {
          return property.name in scenario.waives ||
            evaluateNow(verification, property.holds, objects, { outside, gates }) === true
            ? []
            : [property];
        } catch (error) {
          return [{ ...property, error: messageOf(error) }];
        }
      }),
    );
    const rank = interner.memoize((object: KubeObject) => interner.intern(withRankedGenerations(object)));
    const uidsIn = interner.memoize(
      (workers: State['workers']) =>
        new Set([...JSON.stringify(workers).matchAll(/"(?:current|stale)","uid":"([^"]*)"/g)].map(([, uid]) => uid)),
    );
    const compares = onlyComparesGenerations(controller);
    this.#ranked = (view, workers, parked) => {
      let { objects } = view;
      for (const [key, object] of compares ? Object.entries(objects) : []) {
        const ranked = rank(object);
        const { uid } = object.metadata;
        if (ranked !== object && !view.lag[key] && !uidsIn(workers).has(uid) && !uidsIn(parked).has(uid))
          objects = { ...objects, [key]: ranked };
      }
      return objects === view.objects ? view : interner.intern({ ...view, objects });
    };
  }

  initial(): State {
    const { objects, outside, gates } = this.#simulation.scenario;
    const stored = objects.map(({ resource, manifest, position }): [string, KubeObject] => {
      const given = manifest as KubeObject;
      const name = { name: given.metadata.name, namespace: resource.namespace ?? given.metadata.namespace };
      const body = { ...given, apiVersion: resource.apiVersion, metadata: { ...given.metadata, ...name } };
      // An object of a scenario may come with its status, its UID and its age.
      const write = {
        verb: 'create',
        resource: { ...resource, statusSubresource: false },
        name,
        body,
        dryRun: false,
      } as const;
      const verdict = applyWrite(undefined, write, {
        uid: () => given.metadata.uid ?? `${name.name}#1`,
        time: given.metadata.creationTimestamp ?? new Date(EPOCH).toISOString(),
      });
      if (verdict.type === 'stored' && verdict.object) return [objectKey(resource.kind, name), verdict.object];
      throw new SchemaError([
        {
          ...position,
          message: `The API server would refuse this object: ${verdict.type === 'refused' ? verdict.message : ''}.`,
        },
      ]);
    });
    const view = { objects: Object.fromEntries(stored), lag: {}, gates };
    return this.canonical({ view, outside, now: EPOCH, workers: {}, parked: {}, unsettled: {}, open: [], items: {} });
  }

  /** The one object that stands for all states that behave alike. */
  canonical(state: State): State {
    const { interner } = this.#simulation;
    const [view, outside, workers] = [
      interner.intern(state.view),
      interner.intern(state.outside),
      interner.intern(state.workers),
    ];
    const asleep = Object.entries(state.parked).filter(
      ([, { program, pass }]) => !this.#simulation.passesOf(program).isWoken(pass, view.objects, view.gates),
    );
    const parked = interner.intern(Object.fromEntries(asleep));
    const open =
      state.open.length < 2 ? state.open : state.open.toSorted((a, b) => interner.numberOf(a) - interner.numberOf(b));
    const items = this.#lists.after(state.items, view.objects, outside);
    return interner.intern({
      ...state,
      view: this.#ranked(view, workers, parked),
      outside,
      workers,
      parked,
      open,
      items,
    });
  }

  /** In a fixed order, and not yet canonical. */
  stepsFrom(state: State, may: { edits: boolean; faults: boolean }): Transition[] {
    return [...this.#controller.from(state), ...this.#outside.from(state, may)];
  }

  broken(which: 'invariants' | 'atRest', { view, outside }: State): Broken[] {
    return this.#broken(which, view.objects, outside, view.gates);
  }

  /** For a state at rest: what each table makes of it. */
  tellRest(state: State): Sentence[] {
    const resting = this.#simulation.tables.flatMap((table) =>
      this.#controller
        .startsOf(table, state)
        .flatMap(([subject, [paused]]) =>
          paused ? tellDecision(this.#simulation.passesOf(table), undefined, paused, subject) : [],
        ),
    );
    const parked = Object.values(state.parked).map(({ program, pass }) =>
      sentenceAt(
        this.#simulation.passesOf(program),
        { ...pass, at: undefined },
        `Nothing wakes ${program} again: its row has no recheck, or its fault is final.`,
      ),
    );
    return [...resting, ...parked];
  }

  /** The clock stands still in the search, which would hide a row that writes the time on every pass. */
  tellClockWrite(state: State): Sentence[] | undefined {
    const later = this.#tellNextChange({ ...state, parked: {}, now: state.now + 1 });
    return later && !this.#tellNextChange({ ...state, parked: {} })
      ? [{ text: 'A moment passes, and the time alone causes a write:' }, ...later]
      : undefined;
  }

  #tellNextChange(start: State): Sentence[] | undefined {
    const seen = new Set([this.canonical(start)]);
    for (const state of seen) {
      const steps = this.#controller.from(state).filter(({ cost }) => cost === 'fair');
      const change = steps.find(({ changes }) => changes);
      if (change) return change.tell();
      for (const { to } of steps) seen.add(this.canonical(to));
    }
    return undefined;
  }
}
