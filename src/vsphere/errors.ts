import type { Xml } from './xml.js';

/** For faults whose own text may be only a message key. */
const EXPLANATIONS = new Map([
  // The driver answers this one by listing the disk again. We never do, as a VM may own the disk.
  ['CnsNotRegisteredFault', 'the disk exists, but CNS does not list it as a volume, so it was left as it is'],
]);

/** vCenter said no, at any of its three levels: the request, the task, or one volume. The call is over. */
export class VCenterFault extends Error {
  constructor(
    readonly type: string,
    text: string | undefined,
    readonly detail?: Xml,
  ) {
    super([type, EXPLANATIONS.get(type), text].filter(Boolean).join(': '));
  }

  /** From a `LocalizedMethodFault`, which is how tasks and volume results carry one. */
  static fromLocalized(localized: Xml): VCenterFault {
    const fault = localized.first('fault');
    return new VCenterFault(
      fault?.xsiType ?? 'UnknownFault',
      localized.textAt('localizedMessage') ?? fault?.textAt('reason'),
      fault,
    );
  }
}

/** There was no usable answer. Unless `sent`, the server cannot have acted on the request. */
export class TransportError extends Error {
  constructor(
    message: string,
    readonly sent: boolean,
  ) {
    super(message);
  }
}

/** A call that changes things was sent, and how it ended is not known. */
export class OutcomeUnknown extends Error {}

/** The configuration, the server or the volume rules the operation out. Nothing was changed. */
export class UnusableError extends Error {}

export function isFault(error: unknown, ...types: string[]): error is VCenterFault {
  return error instanceof VCenterFault && types.includes(error.type);
}

export function isMissingMethod(error: unknown): boolean {
  return isFault(error, 'MethodNotFound', 'InvalidRequest');
}
