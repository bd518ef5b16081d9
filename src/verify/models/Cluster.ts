import { whyNotOurs } from '../../engine/children.js';
import { type Write, newPass } from '../../engine/pass.js';
import { type Json, type JsonObject, type KubeObject, objectKey } from '../../object/json.js';
import type { Guard, Resource } from '../../table/model.js';
import type { Property } from '../../table/verification.js';
import { type Verdict, applyWrite } from './apiServer.js';
import { type Paused, asStale, evaluateNow } from './Passes.js';
import { currentAnswer } from './cache.js';
import type { Simulation } from './Simulation.js';
import { type Mishap, type State, type View, type Worker, withEntry } from '../search/state.js';

/** Who guards see when the controller writes. */
export const CONTROLLER = 'system:serviceaccount:interlock-system:interlock';

export interface WriteResult {
  state: State;
  verdict: Verdict;
  changed: boolean;
  /** A guard that let it through only on stale data, or because it failed open. */
  slipped?: { guard: string; how: 'stale' | 'failed' } | undefined;
  mishap?: Mishap | undefined;
}

/** The API server with its guards, and what each write means for the controller's cache and running passes. */
export class Cluster {
  readonly #simulation: Simulation;
  readonly #verdict: (stored: KubeObject | undefined, write: JsonObject, uid: string, now: number) => Verdict;
  readonly #holds: (name: string, given: JsonObject, objects: View['objects']) => boolean;
  readonly #refusal: (
    object: KubeObject,
    objects: View['objects'],
    outside: Json,
    gates: View['gates'],
  ) => string | undefined;
  readonly #matches: (guard: string, values: Record<string, JsonObject | null>) => boolean;

  constructor(simulation: Simulation) {
    const { interner, project } = simulation;
    this.#simulation = simulation;
    this.#verdict = interner.memoize((stored, write, uid, now) => {
      const resource = project.resources.get(write.resource as string) as Resource;
      return interner.intern(
        applyWrite(stored, { ...write, resource } as Write, {
          uid: () => uid,
          time: new Date(now).toISOString().replace('.000', ''),
        }),
      );
    });
    this.#holds = interner.memoize((name, given, objects) => {
      const { verification } = simulation;
      const { holds } = verification.writes.find((property) => property.name === name) as Property;
      return evaluateNow(verification, holds, objects, given as Record<string, Json>) === true;
    });
    this.#refusal = interner.memoize((object, objects, outside, gates) => {
      const { verification } = simulation;
      return verification.refusals.find(
        ({ resource, when }) =>
          resource.kind === object.kind &&
          evaluateNow(verification, when, objects, { object, outside, gates }) === true,
      )?.message;
    });
    this.#matches = interner.memoize((name, values) => {
      const guard = simulation.passesOf(name).program as Guard;
      return !guard.match || evaluateNow(guard, guard.match, {}, values) === true;
    });
  }

  /** Every way in which the write can go; the first is with fresh caches. The cache sees its `own` replica's at once. */
  write(state: State, write: Write, user: string, own: boolean = user === CONTROLLER): WriteResult[] {
    const key = objectKey(write.resource.kind, write.name);
    const stored = state.view.objects[key];
    const foreign = whyNotOurs(stored, write);
    if (foreign)
      return [{ state, verdict: { type: 'refused', name: 'AlreadyExists', message: foreign }, changed: false }];
    const makes = !stored && (write.verb === 'create' || write.verb === 'apply');
    const verdict = this.#verdict(
      stored,
      { ...write, resource: write.resource.kind },
      makes ? freshUid(state, write.name.name) : '',
      state.now,
    );
    const dryRun = 'dryRun' in write && write.dryRun;
    const seen =
      own && !dryRun ? { ...state, view: { ...state.view, lag: withEntry(state.view.lag, key, undefined) } } : state;
    // As on the real server, admission comes before the test for a taken name.
    const message =
      write.verb === 'create' || makes
        ? this.#refusal(write.body as KubeObject, state.view.objects, state.outside, state.view.gates)
        : undefined;
    if (message) return [{ state, verdict: { type: 'refused', name: 'Forbidden', message }, changed: false }];
    if (verdict.type !== 'stored') return [{ state: seen, verdict, changed: false }];
    const changed = verdict.object !== stored && !dryRun;
    return this.#review(state, { ...write, user }, stored, verdict.object).map(({ denial, ...review }) => {
      if (denial !== undefined)
        return { ...review, state, verdict: { type: 'refused', name: 'Forbidden', message: denial }, changed: false };
      const mishap =
        review.mishap ?? (user === CONTROLLER && changed ? this.#brokenBy(stored, verdict.object, state) : undefined);
      return {
        ...review,
        mishap,
        state: changed ? this.#commit(seen, key, verdict.object, own) : seen,
        verdict,
        changed,
      };
    });
  }

  #brokenBy(
    oldObject: KubeObject | undefined,
    object: KubeObject | undefined,
    { view, outside }: State,
  ): Mishap | undefined {
    const { verification, scenario } = this.#simulation;
    const broken = verification.writes.find(
      ({ name, resource, holds }) =>
        oldObject &&
        object?.kind === resource.kind &&
        !(name in scenario.waives) &&
        !this.#holds(
          name,
          { oldObject, object, outside, gates: view.gates },
          holds.reads.length > 0 ? view.objects : {},
        ),
    );
    return (
      broken && {
        kind: 'invariant',
        name: broken.name,
        position: broken.position,
        message: `A write breaks ${broken.name}`,
      }
    );
  }

  #commit(state: State, key: string, object: KubeObject | undefined, own: boolean): State {
    const { objects, lag } = state.view;
    const before = objects[key];
    const lags = !own && this.#simulation.cached.has((before ?? object)?.kind ?? '');
    const view: View = {
      ...state.view,
      objects: withEntry(objects, key, object),
      lag: lags ? withEntry(lag, key, [...(lag[key] ?? []), before ? asStale(before) : null]) : lag,
    };
    if (!before) return { ...state, view };
    const outdate = (workers: State['workers']): State['workers'] =>
      Object.fromEntries(
        Object.entries(workers).map(([subject, { program, pass }]): [string, Worker] => [
          subject,
          { program, pass: this.#simulation.passesOf(program).outdate(pass, before.metadata.uid) },
        ]),
      );
    return { ...state, view, workers: outdate(state.workers), parked: outdate(state.parked) };
  }

  #review(
    state: State,
    write: Write & { user: string },
    stored: KubeObject | undefined,
    after: KubeObject | undefined,
  ): (Pick<WriteResult, 'slipped' | 'mishap'> & { denial?: string })[] {
    const operation = write.verb === 'delete' ? 'DELETE' : stored ? 'UPDATE' : 'CREATE';
    const guards = this.#simulation.controller.guards.filter(
      ({ resource, operations }) => resource === write.resource && operations.includes(operation),
    );
    const elsewhere = write.resource.namespace !== undefined && write.resource.namespace !== write.name.namespace;
    if (guards.length === 0 || elsewhere || (write.verb === 'patch' && write.status)) return [{}];
    const request = {
      operation,
      name: write.name.name,
      namespace: write.name.namespace ?? '',
      dryRun: 'dryRun' in write && write.dryRun,
      userInfo: { username: write.user, groups: [] },
    };
    const values = {
      request,
      object: write.verb === 'delete' ? null : (after ?? stored ?? null),
      oldObject: stored ?? null,
    };
    const verdicts = guards
      .filter(({ name }) => this.#matches(name, values))
      .map((guard) => {
        const endings = this.#decide(
          guard,
          this.#simulation.passesOf(guard).run(newPass(values, state.now), state.view),
        );
        const denials = endings.map(({ outcome }) =>
          outcome?.type === 'deny'
            ? outcome.message
            : outcome?.type === 'failed' && guard.onError === 'deny'
              ? outcome.fault.message
              : undefined,
        );
        return {
          guard,
          denial: denials[0],
          staleAllows: denials.includes(undefined),
          mishap: endings.find(({ mishap }) => mishap)?.mishap,
        };
      });
    const mishap = verdicts.find((verdict) => verdict.mishap)?.mishap;
    const denying = verdicts.filter(({ denial }) => denial !== undefined);
    const [first] = denying;
    if (!first) return [{ mishap }];
    const failsOpen = denying.every(
      ({ guard, staleAllows }) => staleAllows || guard.onError === 'allow' || guard.failurePolicy === 'Ignore',
    );
    const how = denying.every(({ staleAllows }) => staleAllows) ? 'stale' : failsOpen ? 'failed' : undefined;
    return [{ denial: first.denial, mishap }, ...(how ? [{ slipped: { guard: first.guard.name, how } } as const] : [])];
  }

  #decide(guard: Guard, paused: readonly Paused[]): Paused[] {
    return paused.flatMap((at) => {
      if (at.request?.type !== 'read') return [at];
      const value = currentAnswer(at.request.query, at.view.objects);
      const passes = this.#simulation.passesOf(guard);
      const next = passes.after(at.pass, { type: 'value', value }, at.view);
      return this.#decide(guard, next.outcome ? [next] : passes.run(next.pass, at.view));
    });
  }
}

/** The first that nothing in the state remembers, so that an object made over and over gives finitely many states. */
function freshUid(state: State, name: string): string {
  const known = JSON.stringify(state);
  for (let number = 1; ; number += 1) if (!known.includes(`${name}#${number}`)) return `${name}#${number}`;
}
