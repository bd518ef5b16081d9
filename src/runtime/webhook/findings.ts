// What both threads do with a request that a guard or a mutation has selected.
import { type Outcome, type Pass, newPass } from '../../engine/pass.js';
import { type Json, keyOf } from '../../object/json.js';
import { type Admission, type AdmissionValues, nameInAdmission } from '../../reconcile/admission.js';
import { type Violation, objectAfter, violationsOf } from '../../reconcile/verdicts.js';
import type { Guard, Rule } from '../../table/model.js';
import { rowOf } from '../Driver.js';
import type { Logger } from '../observability/log.js';

/** What has been found so far. It outlasts a failure, so that one rule's error hides no other's denial. */
export interface Findings {
  violations: Violation[];
  /** The row of each rule that has decided. */
  decisions: { rule: string | undefined; row: string | undefined; denies: boolean }[];
  error?: string;
  change?: { before: Json; after: Json };
}

type Ended = { pass: Pass; outcome: Outcome };

export async function collectFindings(
  guard: Guard,
  values: AdmissionValues,
  now: number,
  run: (rule: Rule, start: Pass) => Ended | Promise<Ended>,
  found: Findings,
): Promise<void> {
  let { object } = values;
  for (const rule of guard.rules) {
    const { pass, outcome } = await run(rule, newPass({ ...values, object }, now));
    const violations = violationsOf(rule, pass, outcome);
    found.violations.push(...violations);
    object = objectAfter(object, pass, outcome);
    const denial = violations.find(({ action, row }) => action === 'deny' && row);
    if (outcome.type === 'failed') found.error ??= outcome.fault.message;
    if (denial ?? outcome.type !== 'failed')
      found.decisions.push({ rule: rule.key, row: denial?.row ?? rowOf(rule, pass), denies: denial !== undefined });
  }
  if (object !== values.object) found.change = { before: values.object, after: object };
}

export function loggerOf(guard: Guard, admission: Admission, parent: Logger): Logger {
  const { operation, namespace } = admission;
  return parent.child({ table: guard.name, operation, object: keyOf({ namespace, name: nameInAdmission(admission) }) });
}

export function logDecisions({ mode }: Guard, { decisions }: Findings, log: Logger): void {
  for (const { denies, ...fields } of decisions) {
    if (denies) log.info(fields, mode === 'enforce' ? 'denied' : 'would deny');
    else log.debug(fields, 'allowed');
  }
}
