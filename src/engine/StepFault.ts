/** A fault that the engine raises by itself: a `fail` step, or a write that it refuses to send. */
export class StepFault extends Error {
  constructor(
    readonly fault: string,
    message: string,
  ) {
    super(message);
  }
}
