/**
 * Thrown by an effect to report one of its declared faults: the call is over, and it failed.
 * Any other error from an effect that changes things means "outcome unknown", and starts the settle wait.
 */
export class EffectFault<TName extends string = string> extends Error {
  constructor(
    readonly fault: TName,
    message: string,
  ) {
    super(message);
  }
}
