import { advance } from '../../engine/advance.js';
import { evaluateWith } from '../../engine/evaluate.js';
import type { Pass, Progress, Reply } from '../../engine/pass.js';
import { acceptRead, queryOf } from '../../engine/reading.js';
import { Variables } from '../../engine/Variables.js';
import type { Expression } from '../../cel/expression.js';
import { type Json, type KubeObject, isJsonObject, sameJson } from '../../object/json.js';
import type { Bindings, Row, Runnable } from '../../table/model.js';
import { CURRENT, STALE } from './apiServer.js';
import { type Answer, cachedAnswers, currentAnswer } from './cache.js';
import type { Interner } from '../search/Interner.js';
import type { Mishap, View } from '../search/state.js';

/** A pass that has made its cached reads, and is at its outcome or at a request that takes time. */
export type Paused = Progress & Pick<Answer, 'view' | 'behind'> & { mishap: Mishap | undefined };

export function evaluateNow(
  bindings: Bindings,
  expression: Expression,
  objects: View['objects'],
  given?: Record<string, Json>,
): Json | undefined {
  return evaluateWith((query) => currentAnswer(query, objects), bindings, expression, given);
}

/** Drives the production engine for one program, and remembers every step, as a search meets each many times. */
export class Passes {
  /** What the engine asks for next. */
  readonly next: (pass: Pass) => Progress;
  /** Every way in which the pass can go on through its cached reads. */
  readonly run: (pass: Pass, view: View) => Paused[];
  /** The pass after the object with this UID was written. */
  readonly outdate: (pass: Pass, uid: string) => Pass;
  /** Whether anything that the pass read, and that is watched, has changed since. */
  readonly isWoken: (pass: Pass, objects: View['objects'], gates: View['gates']) => boolean;
  /** What it asks for after this reply. */
  readonly resume: (pass: Pass, reply: Reply) => Progress;
  readonly #interner: Interner;
  readonly #reached: Set<Row>;
  readonly #sees: (object: KubeObject) => boolean;

  /** Each row that is chosen is added to `reached`. */
  constructor(
    readonly program: Runnable,
    interner: Interner,
    reached: Set<Row>,
    sees: (object: KubeObject) => boolean,
  ) {
    this.#sees = sees;
    this.#interner = interner;
    this.#reached = reached;
    this.next = interner.memoize((pass) => this.#tidy(advance(program, pass)));
    this.resume = interner.memoize((pass, reply) => {
      const { request } = this.next(pass);
      return this.#tidy(advance(program, pass, request && { request, reply }));
    });
    this.run = interner.memoize((pass, view) => this.#read(this.next(pass), view, []));
    this.outdate = interner.memoize((pass, uid) =>
      interner.intern(outdated(pass as unknown as Json, uid) as unknown as Pass),
    );
    this.isWoken = interner.memoize((pass, objects, gates) => this.#isWoken(pass, objects, gates));
  }

  rowOf(pass: Pass): Row | undefined {
    return pass.row === undefined ? undefined : this.program.rows[pass.row];
  }

  /** The pass just after a reply. It has read nothing more, as the world may change while a reply travels. */
  after(pass: Pass, reply: Reply, view: View): Paused {
    const progress = this.resume(pass, reply);
    return { ...progress, view, behind: [], mishap: this.#mishapOf(progress) };
  }

  #tidy(progress: Progress): Progress {
    const row = this.rowOf(progress.pass);
    if (row) this.#reached.add(row);
    return { ...progress, pass: this.#interner.intern(progress.pass) };
  }

  // In the runtime nothing else runs between the cached reads of one pass.
  #read(progress: Progress, view: View, behind: Answer['behind']): Paused[] {
    const { pass, request } = progress;
    if (request?.type === 'gate')
      return this.#read(this.resume(pass, { type: 'value', value: view.gates[request.gate] ?? false }), view, behind);
    if (request?.type === 'event') return this.#read(this.resume(pass, { type: 'value', value: null }), view, behind);
    if (request?.type !== 'read' || request.query.live) {
      return [{ ...progress, view: this.#interner.intern(view), behind, mishap: this.#mishapOf(progress) }];
    }
    return cachedAnswers(request.query, view).flatMap((answer) =>
      this.#read(this.resume(pass, { type: 'value', value: answer.found.filter(this.#sees) }), answer.view, [
        ...behind,
        ...answer.behind,
      ]),
    );
  }

  #mishapOf({ pass, outcome }: Progress): Mishap | undefined {
    const fault = outcome?.type === 'failed' ? outcome.fault : pass.fault;
    const { position } = this.rowOf(pass) ?? this.program;
    if (fault?.name === 'Impossible')
      return { kind: 'impossible', message: `${this.program.name} ${fault.message}`, position };
    return fault?.name === 'EvaluationError'
      ? { kind: 'error', message: `${this.program.name} fails: ${fault.message}`, position }
      : undefined;
  }

  #isWoken(pass: Pass, objects: View['objects'], gates: View['gates']): boolean {
    const { self } = pass.values;
    if (!isJsonObject(self) || (self as KubeObject).metadata.resourceVersion !== CURRENT) return true;
    if (
      this.program.facts.some(
        (fact) => fact.form === 'gate' && fact.name in pass.facts && pass.facts[fact.name] !== gates[fact.gate],
      )
    )
      return true;
    return [...this.program.reads].some(([name, read]) => {
      const query = read.watch && name in pass.values ? queryOf(read, new Variables(this.program, pass)) : undefined;
      if (!query) return false;
      const again = { ...pass, values: { ...pass.values } };
      acceptRead(
        this.program,
        again,
        name,
        currentAnswer(query, objects).filter((it) => query.live || this.#sees(it)),
      );
      return !sameJson(again.values[name], pass.values[name]);
    });
  }
}

export function asStale(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, resourceVersion: STALE } };
}

function outdated(value: Json | undefined, uid: string): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => outdated(item, uid) ?? null);
  if (!isJsonObject(value)) return value;
  if (isJsonObject(value.metadata) && value.metadata.resourceVersion)
    return value.metadata.uid === uid ? asStale(value as KubeObject) : value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, outdated(field, uid)]));
}
