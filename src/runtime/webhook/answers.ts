// Who is asked about a request, and what their answers come to.
import type { Json } from '../../object/json.js';
import type { Admission } from '../../reconcile/admission.js';
import { type AdmissionVerdict, combinedVerdict } from '../../reconcile/verdicts.js';
import type { Controller, Guard } from '../../table/model.js';

export interface AdmissionRequest extends Admission {
  uid: string;
  /** Set if no row may judge the request. `unread` means that its objects and its user are left out. */
  pastLimit?: { what: string; unread: boolean } | undefined;
}

export interface Answer {
  verdict: AdmissionVerdict;
  /** What a mutation has done to the object. */
  change?: { before: Json; after: Json } | undefined;
}

/** Asks the mutation of this name, or without one all guards. */
export type Reviewer = (request: AdmissionRequest, mutation: string | undefined) => Promise<Answer>;

export function askedOf({ guards, mutations }: Controller, mutation: string | undefined): readonly Guard[] {
  return mutation === undefined ? guards : mutations.filter(({ name }) => name === mutation);
}

export function combinedAnswer(answers: readonly Answer[], mutation: string | undefined): Answer {
  if (mutation === undefined) return { verdict: combinedVerdict(answers.map(({ verdict }) => verdict)) };
  // During an upgrade, an old replica can be asked for a new mutation.
  return answers[0] ?? { verdict: { type: 'unavailable', message: `this replica has no mutation ${mutation}` } };
}
