/** Subscriptions, as server-sent events. */

import { UnavailableError } from "./errors.js";
import { dataIn } from "./responses.js";
import { bodyOf, type Transport } from "./transport.js";

/** The service sends a comment every 15 seconds. */
const SILENCE_MS = 60_000;
const COMMENT = Symbol();

/** Leaving a `for await` loop closes it too. */
export interface Subscription<T> extends AsyncIterable<T> {
  close(): void;
}

/**
 * Resolves once the subscription is in place. Only that opening is tried again: the service
 * replays nothing, so a new connection would hide a gap. `select` drops an event by giving null.
 */
export async function subscribe<Data, T>(
  transport: Transport,
  query: string,
  variables: unknown,
  select: (data: Data) => T | null,
): Promise<Subscription<T>> {
  const body = bodyOf(query, variables);
  const closed = new AbortController();
  const { first, rest } = await transport.retrying(/^\s*subscription\b/.test(query), async () => {
    const rest = events(transport, body, closed.signal);
    return { first: await rest.next(), rest };
  });

  async function* values() {
    try {
      for (let next = first; !next.done; next = await rest.next()) {
        const value = next.value === COMMENT ? null : select(next.value as Data);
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
