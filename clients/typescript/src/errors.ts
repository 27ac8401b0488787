/** One class for each of the service's error codes. */

export interface ErrorDetails {
  field?: string;
  retryAfter?: number;
  cause?: unknown;
}

export class GraphsvcError extends Error {
  override readonly name: string = "GraphsvcError";
  readonly code: string = "INTERNAL";
  /** The input at fault, such as `memories[1].text`. */
  readonly field?: string;
  /** The least wait in seconds. It is absent if the same request would fail again. */
  readonly retryAfter?: number;

  constructor(message: string, { field, retryAfter, ...options }: ErrorDetails = {}) {
    super(message, options);
    this.field = field;
    this.retryAfter = retryAfter;
  }
}

export class InvalidInputError extends GraphsvcError {
  override readonly name = "InvalidInputError";
  override readonly code = "INVALID_INPUT";
}

export class NotFoundError extends GraphsvcError {
  override readonly name = "NotFoundError";
  override readonly code = "NOT_FOUND";
}

export class ConflictError extends GraphsvcError {
  override readonly name = "ConflictError";
  override readonly code = "CONFLICT";
}

export class LimitExceededError extends GraphsvcError {
  override readonly name: string = "LimitExceededError";
  override readonly code = "LIMIT_EXCEEDED";
}

export class UnauthenticatedError extends GraphsvcError {
  override readonly name = "UnauthenticatedError";
  override readonly code = "UNAUTHENTICATED";
}

export class ForbiddenError extends GraphsvcError {
  override readonly name = "ForbiddenError";
  override readonly code = "FORBIDDEN";
}

export class AmbiguousScheduleError extends GraphsvcError {
  override readonly name = "AmbiguousScheduleError";
  override readonly code = "AMBIGUOUS_SCHEDULE";
}

export class InvalidScheduleError extends GraphsvcError {
  override readonly name = "InvalidScheduleError";
  override readonly code = "INVALID_SCHEDULE";
}

export class UnavailableError extends GraphsvcError {
  override readonly name: string = "UnavailableError";
  override readonly code = "UNAVAILABLE";
}

/** None of the request ran, and it will work once the caller has slowed down. */
export class RateLimitError extends LimitExceededError {
  override readonly name = "RateLimitError";
}

/** The request was shed before any of it ran. */
export class OverloadedError extends UnavailableError {
  override readonly name = "OverloadedError";
}
