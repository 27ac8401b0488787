/** Subscriptions, as server-sent events. */

import { RateLimitError, UnavailableError } from "./errors.js";
import { dataIn } from "./responses.js";
import { bodyOf, type Transport } from "./transport.js";

/** The service sends a comment every 15 seconds. */
const SILENCE_MS = 60_000;
const RESUME_MS = 1_000;
const COMMENT = Symbol();

/** Leaving a `for await` loop closes it too. */
export interface Subscription<T> extends AsyncIterable<T> {
  close(): void;
}

/**
 * Resolves once the subscription is in place. `select` drops an event by giving null. One that is
 * cut off goes on with the variables that `resume` gives, and without that it fails, since a new
 * connection would hide a gap.
 */
export async function subscribe<Data, T>(
  transport: Transport,
  query: string,
  variables: unknown,
  select: (data: Data) => T | null,
  resume?: () => unknown,
): Promise<Subscription<T>> {
  const body = bodyOf(query, variables);
  const closed = new AbortController();
  const { first, rest } = await transport.retrying(/^\s*subscription\b/.test(query), async () => {
    const rest = events(transport, body, closed.signal);
    return { first: await rest.next(), rest };
  });

  async function* received() {
    if (!first.done) yield first.value;
    for (let stream = rest; ; ) {
      try {
        yield* stream;
        if (!resume) return;
      } catch (error) {
        const passes = error instanceof UnavailableError || error instanceof RateLimitError;
        if (!(resume && passes)) throw error;
      }
      if (closed.signal.aborted) return;
      await new Promise((done) => setTimeout(done, RESUME_MS * (0.5 + Math.random())));
      if (closed.signal.aborted) return;
      stream = events(transport, bodyOf(query, resume()), closed.signal);
    }
  }

  async function* values() {
    try {
      for await (const each of received()) {
        const value = each === COMMENT ? null : select(each as Data);
        if (value !== null) yield value;
      }
    } catch (error) {
      if (!closed.signal.aborted) throw error;
    } finally {
      closed.abort();
    }
  }
  return Object.assign(values(), { close: () => closed.abort() });
}

async function* events(transport: Transport, body: string, closed: AbortSignal) {
  const ended = new AbortController();
  closed.addEventListener("abort", () => ended.abort());
  async function unlessSilent<T>(step: Promise<T>): Promise<T> {
    const timer = setTimeout(() => ended.abort(), SILENCE_MS);
    return step.finally(() => clearTimeout(timer));
  }

  try {
    const response = await unlessSilent(transport.post(body, "text/event-stream", ended.signal));
    if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
      yield dataIn(response, await transport.reaching(response.text()));
      return;
    }
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let unfinished = ""; ; ) {
      const { done, value } = await unlessSilent(transport.reaching(reader.read()));
      if (done) break;
      const lines = (unfinished + value).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        if (/^event: ?complete/.test(line)) return;
        if (line.startsWith("data:")) yield dataIn(response, line.slice("data:".length));
        if (line.startsWith(":")) yield COMMENT;
      }
    }
    throw new UnavailableError("The subscription was cut off. Events may have been missed.", {
      retryAfter: 0,
    });
  } finally {
    ended.abort();
  }
}
