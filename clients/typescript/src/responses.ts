/** Reads the service's answers, and turns its failures into errors. */

import * as errors from "./errors.js";

type Kinds = Record<string, typeof errors.GraphsvcError | undefined>;

interface Reply {
  data?: unknown;
  errors?: {
    message: string;
    extensions?: { code?: string; field?: string; retryAfter?: number };
  }[];
}

const KINDS: Kinds = {
  INVALID_INPUT: errors.InvalidInputError,
  NOT_FOUND: errors.NotFoundError,
  CONFLICT: errors.ConflictError,
  LIMIT_EXCEEDED: errors.LimitExceededError,
  UNAUTHENTICATED: errors.UnauthenticatedError,
  FORBIDDEN: errors.ForbiddenError,
  AMBIGUOUS_SCHEDULE: errors.AmbiguousScheduleError,
  INVALID_SCHEDULE: errors.InvalidScheduleError,
  UNAVAILABLE: errors.UnavailableError,
};
const SHED: Kinds = { LIMIT_EXCEEDED: errors.RateLimitError, UNAVAILABLE: errors.OverloadedError };
/** What a proxy answers while it limits a caller, or while the service behind it is away. */
const TRANSIENT = [408, 429, 502, 503, 504];

/** The `data` of a response's body, or of one of its server-sent events. */
export function dataIn(response: Response, text: string): unknown {
  const reply = parsed(text);
  const first = reply?.errors?.[0];
  if (!first && reply?.data) return reply.data;
  const wait = secondsToWait(response.headers.get("Retry-After") ?? "");
  const { status, url } = response;
  if (!first?.extensions?.code) {
    const Kind = status === 429 ? errors.RateLimitError : errors.UnavailableError;
    throw new Kind(`${url} answered HTTP ${status}, and not as graphsvc does.`, {
      retryAfter: TRANSIENT.includes(status) ? wait : undefined,
    });
  }
  const { code, field, retryAfter } = first.extensions;
  const wasShed = retryAfter !== undefined || status === 429;
  const Kind = (wasShed && SHED[code]) || KINDS[code] || errors.GraphsvcError;
  const mayPass = wasShed || code === "UNAVAILABLE";
  throw new Kind(first.message, {
    field,
    retryAfter: mayPass ? Math.max(wait, retryAfter ?? 0) : undefined,
  });
}

function parsed(text: string): Reply | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The header has seconds or a date. */
function secondsToWait(header: string): number {
  const seconds = Number.isNaN(Number(header))
    ? (Date.parse(header) - Date.now()) / 1000
    : Number(header);
  return Math.max(seconds || 0, 0);
}
