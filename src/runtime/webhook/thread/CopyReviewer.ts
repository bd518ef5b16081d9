import { answerWith } from '../../../engine/evaluate.js';
import type { Query } from '../../../engine/pass.js';
import type { Clock } from '../../../kube/Clock.js';
import type { KubeObject } from '../../../object/json.js';
import { concerns, valuesFor } from '../../../reconcile/admission.js';
import { type Circumstances, runRule } from '../../../reconcile/review.js';
import { verdictOf } from '../../../reconcile/verdicts.js';
import type { Controller, Guard } from '../../../table/model.js';
import type { Logger } from '../../observability/log.js';
import { type AdmissionRequest, type Answer, askedOf, combinedAnswer } from '../answers.js';
import { type Findings, logDecisions, loggerOf, collectFindings } from '../findings.js';
import type { CacheCopy } from './CacheCopy.js';
import { copiedGuardsOf } from './copiedGuards.js';

/**
 * Answers a request from the copy of the caches if nothing goes wrong. A guard changes nothing, so in any other case
 * the main thread can begin again, and it alone decides what a failure means.
 */
export class CopyReviewer {
  readonly #controllers: readonly Controller[];
  readonly #copied: ReadonlySet<Guard>;
  readonly #gates: Omit<Circumstances, 'now'>;
  readonly #copy: CacheCopy;
  readonly #clock: Clock;
  readonly #logs: ReadonlyMap<string, Logger>;

  constructor(
    controllers: readonly Controller[],
    fixedGates: ReadonlyMap<string, boolean>,
    { copy, clock, log }: { copy: CacheCopy; clock: Clock; log: Logger },
  ) {
    this.#controllers = controllers;
    this.#copied = new Set(copiedGuardsOf(controllers).keys());
    this.#gates = { gates: new Map(controllers.flatMap(({ gates }) => [...gates])), fixedGates };
    this.#copy = copy;
    this.#clock = clock;
    this.#logs = new Map(controllers.map(({ name }) => [name, log.child({ controller: name })]));
  }

  /** Undefined if the main thread must be asked. */
  async review(request: AdmissionRequest, mutation: string | undefined): Promise<Answer | undefined> {
    const asked = this.#controllers.flatMap((it) => askedOf(it, mutation)).filter((it) => concerns(it, request));
    const mayTry = asked.length > 0 && !request.pastLimit && asked.every((guard) => this.#copied.has(guard));
    if (!mayTry || !this.#copy.catchUp()) return undefined;
    const judged = await Promise.all(asked.map((guard) => this.#judge(guard, request))).catch(() => undefined);
    if (!judged?.every(({ found }) => found.error === undefined)) return undefined;
    for (const { guard, found } of judged)
      logDecisions(guard, found, loggerOf(guard, request, this.#logs.get(guard.controller) as Logger));
    const answers = judged.map(({ guard, found }) => ({
      verdict: verdictOf(guard, found.violations),
      change: found.change,
    }));
    return combinedAnswer(answers, mutation);
  }

  async #judge(guard: Guard, request: AdmissionRequest): Promise<{ guard: Guard; found: Findings }> {
    const read = (query: Query): KubeObject[] => {
      const objects = this.#copy.read(query, guard.watchNamespaces);
      if (!objects) throw new Error(`the copy cannot answer for ${query.resource.kind}`);
      return objects;
    };
    const found: Findings = { violations: [], decisions: [] };
    const circumstances = { ...this.#gates, now: this.#clock.now() };
    const values = answerWith(read, valuesFor(guard, request));
    if (values)
      await collectFindings(
        guard,
        values,
        circumstances.now,
        (rule, start) => answerWith(read, runRule(rule, start, circumstances)),
        found,
      );
    return { guard, found };
  }
}
