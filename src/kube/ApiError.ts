/** A request to the API server failed. `code` is 0 when there was no answer. */
export class ApiError extends Error {
  override readonly name: string = 'ApiError';

  constructor(
    readonly code: number,
    /** The `reason` of the server's Status, such as `Conflict`; or `NotSent` or `NoAnswer`. */
    readonly reason: string,
    message: string,
    readonly retryAfterMs: number = 0,
  ) {
    super(message);
  }

  /** The request may have taken effect, or may yet. */
  get outcomeUnknown(): boolean {
    return this.reason === 'NoAnswer' || this.code >= 500;
  }

  /** From a failed reply, whose body is a Status or, from a proxy or a throttle, plain text. */
  static fromReply(code: number, body: string, retryAfter?: string): ApiError {
    let status: { reason?: unknown; message?: unknown } | null = null;
    try {
      status = JSON.parse(body) as { reason?: unknown; message?: unknown } | null;
    } catch {
      // The text itself is the message.
    }
    const message = typeof status?.message === 'string' ? status.message : `HTTP ${code}: ${body.trim().slice(0, 200)}`;
    return new ApiError(
      code,
      typeof status?.reason === 'string' ? status.reason : '',
      message,
      (Number(retryAfter) || 0) * 1000,
    );
  }
}

export function hasCode(error: unknown, code: number): error is ApiError {
  return error instanceof ApiError && error.code === code;
}
