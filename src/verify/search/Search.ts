import type { Position } from '../../source/problem.js';
import type { Bounds } from '../../table/verification.js';
import { bottomComponents } from './bottomComponents.js';
import { condensed } from '../report/narration.js';
import type { Sentence, State, Transition } from './state.js';
import type { Broken } from '../properties/Properties.js';
import type { StateSpace } from './StateSpace.js';

export interface Finding {
  kind: 'invariant' | 'never-settles' | 'write-loop' | 'impossible' | 'error' | 'unreached' | 'cut-off';
  /** The invariant, the clause of "atRest", or the row. */
  name: string;
  message: string;
  position: Position | undefined;
  /** The shortest way there. */
  story: Sentence[];
}

export interface SearchOptions {
  bounds: Bounds;
  maxStates: number;
  /** Stop at the first finding. */
  firstOnly?: boolean | undefined;
  onProgress?: ((states: number) => void) | undefined;
}

/** One arrival at a state, with what it has spent. A state is searched again only if it is reached more cheaply. */
interface Visit extends Bounds {
  node: number;
  depth: number;
  parent: Visit | undefined;
  /** Which of the parent's steps led here. */
  step: number;
  /** The state's previous visit. */
  earlier: Visit | undefined;
}

const PROGRESS_EVERY = 2000;
const CUT_OFF_STORY = 30;

/** Breadth first, so that each finding comes with a shortest story. */
export class Search {
  readonly #space: StateSpace;
  readonly #options: SearchOptions;
  readonly #findings = new Map<string, Omit<Finding, 'story'> & { visit: Visit; story: () => Sentence[] }>();
  readonly #nodes = new Map<State, number>();
  readonly #states: State[] = [];
  readonly #latest: Visit[] = [];
  readonly #queue: Visit[] = [];
  /** By node: where its fair steps lead, and those of them by which the controller changes something. */
  readonly #fair: number[][] = [];
  readonly #changing = new Set<number>();
  readonly #calling = new Set<number>();
  readonly #failing = new Set<number>();
  /** The nodes with a deadline ahead, and whether the search went on past it. */
  readonly #timed = new Map<number, boolean>();

  constructor(space: StateSpace, options: SearchOptions) {
    this.#space = space;
    this.#options = options;
  }

  run(): { states: number; findings: Finding[] } {
    const { maxStates, firstOnly, onProgress } = this.#options;
    const result = (): { states: number; findings: Finding[] } => ({
      states: this.#states.length,
      findings: [...this.#findings.values()].map(({ kind, name, message, position, story }) => ({
        kind,
        name,
        message,
        position,
        story: condensed(story()),
      })),
    });
    const unspent = { faults: 0, edits: 0, deadlines: 0 };
    this.#arrive(this.#space.initial(), {
      node: 0,
      depth: 0,
      parent: undefined,
      step: 0,
      earlier: undefined,
      ...unspent,
    });
    for (const [index, visit] of this.#queue.entries()) {
      if (index % PROGRESS_EVERY === 0) onProgress?.(this.#states.length);
      if (firstOnly && this.#findings.size > 0) return result();
      if (this.#states.length > maxStates) {
        const message = `The search was cut off at ${maxStates} states, so this is no pass. Lower the bounds or raise --max-states; or something grows without end`;
        this.#report(visit, { kind: 'cut-off', name: '', message, position: undefined }, () =>
          this.#storyOf(visit).slice(-CUT_OFF_STORY),
        );
        return result();
      }
      this.#expand(visit);
    }
    for (const component of bottomComponents(this.#fair)) this.#checkRest(component);
    return result();
  }

  #stepsOf({ node, faults, edits }: Visit): Transition[] {
    const { bounds } = this.#options;
    return this.#space.stepsFrom(this.#states[node] as State, {
      faults: faults < bounds.faults,
      edits: edits < bounds.edits,
    });
  }

  #expand(visit: Visit): void {
    const { bounds } = this.#options;
    const fair: number[] = [];
    for (const [step, { to, cost, alsoFault, changes, calls, fails, violation, tell }] of this.#stepsOf(
      visit,
    ).entries()) {
      const faults = visit.faults + (cost === 'faults' || alsoFault ? 1 : 0);
      const edits = visit.edits + (cost === 'edits' ? 1 : 0);
      const deadlines = visit.deadlines + (cost === 'deadlines' ? 1 : 0);
      if (cost === 'deadlines')
        this.#timed.set(visit.node, this.#timed.get(visit.node) === true || deadlines <= bounds.deadlines);
      if (faults > bounds.faults || edits > bounds.edits || deadlines > bounds.deadlines) continue;
      if (violation)
        this.#report(visit, { name: violation.message, ...violation }, () => [...this.#storyOf(visit), ...tell()]);
      const node = this.#arrive(this.#space.canonical(to), {
        node: 0,
        depth: visit.depth + 1,
        parent: visit,
        step,
        earlier: undefined,
        faults,
        edits,
        deadlines,
      });
      if (cost === 'fair') fair.push(node);
      if (cost === 'fair' && changes) this.#changing.add(visit.node);
      if (cost === 'fair' && calls) this.#calling.add(visit.node);
      if (cost === 'fair' && fails) this.#failing.add(visit.node);
    }
    this.#fair[visit.node] = fair;
  }

  #arrive(state: State, visit: Visit): number {
    const known = this.#nodes.get(state);
    visit.node = known ?? this.#states.push(state) - 1;
    for (let other = (visit.earlier = this.#latest[visit.node]); other; other = other.earlier) {
      if (other.faults <= visit.faults && other.edits <= visit.edits && other.deadlines <= visit.deadlines)
        return visit.node;
    }
    this.#latest[visit.node] = visit;
    this.#queue.push(visit);
    this.#nodes.set(state, visit.node);
    for (const broken of this.#space.properties.brokenIn('invariants', state)) {
      this.#report(visit, findingOf(broken, 'invariant', `The invariant ${broken.name} is broken`), () =>
        this.#storyOf(visit),
      );
    }
    return visit.node;
  }

  /** Once faults and edits stop, a run that gets here stays here. */
  #checkRest(component: readonly number[]): void {
    let visit = this.#latest[component[0] as number] as Visit;
    for (const node of component) {
      for (let other = this.#latest[node]; other; other = other.earlier) if (isPlainer(other, visit)) visit = other;
    }
    const state = this.#states[visit.node] as State;
    const clockWrite = this.#space.tellClockWrite(state);
    const repeating = (): Sentence[] =>
      component.length > 1 ? [{ text: 'From here on, this repeats for ever:' }, ...this.#cycle(visit.node)] : [];
    const some = (nodes: ReadonlySet<number>): boolean => component.some((node) => nodes.has(node));
    // A failing row is retried with backoff and may repeat its calls. Whether that counts as at rest is the author's to say.
    if (clockWrite || some(this.#changing) || (some(this.#calling) && !some(this.#failing))) {
      const loop = {
        kind: 'write-loop',
        name: '',
        message: 'The controller never stops changing things',
        position: undefined,
      } as const;
      return this.#report(visit, loop, () => [...this.#storyOf(visit), ...(clockWrite ?? repeating())]);
    }
    // It is not at rest yet, and the states after its deadline are checked in their turn.
    if (component.some((node) => this.#timed.get(node))) return;
    const ending = component.some((node) => this.#timed.has(node))
      ? 'A deadline is ahead, but the bound on deadlines is used up.'
      : 'Nothing more happens.';
    for (const broken of new Set(
      component.flatMap((node) => this.#space.properties.brokenIn('atRest', this.#states[node] as State)),
    )) {
      this.#report(
        visit,
        findingOf(broken, 'never-settles', `It never comes to rest: ${broken.name} stays false`),
        () => [
          ...this.#storyOf(visit),
          ...(component.length > 1 ? repeating() : [...this.#space.tellRest(state), { text: ending }]),
        ],
      );
    }
  }

  /** The shortest way back to the node by fair steps; through a change, if the node is in a write loop. */
  #cycle(start: number): Sentence[] {
    const trails = [{ node: start, changed: false, steps: [] as Transition[] }];
    const seen = new Set<string>();
    let plain: Transition[] | undefined;
    for (const trail of trails) {
      for (const step of this.#space
        .stepsFrom(this.#states[trail.node] as State, { faults: false, edits: false })
        .filter(({ cost }) => cost === 'fair')) {
        const next = {
          node: this.#nodes.get(this.#space.canonical(step.to)) as number,
          changed: trail.changed || step.changes === true,
          steps: [...trail.steps, step],
        };
        if (next.node === start && next.changed) return next.steps.flatMap(({ tell }) => tell());
        if (next.node === start) plain ??= next.steps;
        if (seen.size < seen.add(`${next.node} ${next.changed}`).size) trails.push(next);
      }
    }
    return plain?.flatMap(({ tell }) => tell()) ?? [];
  }

  #storyOf(last: Visit): Sentence[] {
    const story: Sentence[] = [];
    for (let visit = last; visit.parent; visit = visit.parent)
      story.unshift(...(this.#stepsOf(visit.parent)[visit.step]?.tell() ?? []));
    return story;
  }

  #report(visit: Visit, finding: Omit<Finding, 'story'>, story: () => Sentence[]): void {
    const key = `${finding.kind} ${finding.name}`;
    const known = this.#findings.get(key);
    if (!known || isPlainer(visit, known.visit)) this.#findings.set(key, { ...finding, visit, story });
  }
}

function findingOf({ name, position, error }: Broken, kind: Finding['kind'], message: string): Omit<Finding, 'story'> {
  return error === undefined
    ? { kind, name, position, message }
    : { kind: 'error', name, position, message: `${name} cannot be evaluated: ${error}` };
}

/** Shorter, or as short and with fewer faults. */
function isPlainer(a: Visit, b: Visit): boolean {
  return a.depth === b.depth ? a.faults < b.faults : a.depth < b.depth;
}
