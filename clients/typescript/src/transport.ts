/** Sends operations, and sends again those that are safe to repeat. */

import {
  GraphsvcError,
  InvalidInputError,
  OverloadedError,
  RateLimitError,
  UnavailableError,
} from "./errors.js";
import { dataIn } from "./responses.js";

const FIRST_PAUSE_SECONDS = 0.2;
/** A longer Retry-After is left to the caller, who finds it in the error. */
const MAX_PAUSE_SECONDS = 60;
/** Node gives these for a request that never left. A browser does not say. */
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** An operation's text. `types` is never set, and only carries the two types. */
export interface Operation<Data, Variables> {
  text: string;
  types?: [Data, Variables];
}

export interface ConnectionOptions {
  /** By default GRAPHSVC_URL, or else port 8000 of this machine. */
  url?: string;
  /** By default GRAPHSVC_KEY. */
  key?: string;
  /** How often a call is sent again, where that is safe. By default 4. */
  retries?: number;
  /** For each try. By default ten minutes. */
  timeoutMs?: number;
  fetch?: typeof fetch;
}

export class Transport {
  readonly #url: URL;
  readonly #key: string | undefined;
  readonly #retries: number;
  readonly #timeoutMs: number;
  readonly #fetch: typeof fetch;

  constructor(options: ConnectionOptions) {
    const { env } = (globalThis as { process?: { env?: Record<string, string> } }).process ?? {};
    const base = options.url || env?.GRAPHSVC_URL || "http://127.0.0.1:8000";
    const path = `${base.replace(/(\/graphql)?\/*$/, "")}/graphql`;
    this.#url = new URL(path, globalThis.location?.href);
    this.#key = (options.key ?? env?.GRAPHSVC_KEY)?.trim();
    this.#retries = options.retries ?? 4;
    this.#timeoutMs = options.timeoutMs ?? 600_000;
    this.#fetch = options.fetch ?? ((...given) => fetch(...given));
  }

  async send(query: string, variables: unknown, isIdempotent: boolean): Promise<unknown> {
    const body = bodyOf(query, variables);
    return this.retrying(isIdempotent, async () => {
      const response = await this.post(
        body,
        "application/json",
        AbortSignal.timeout(this.#timeoutMs),
      );
      return dataIn(response, await this.reaching(response.text()));
    });
  }

  post(body: string, accept: string, signal: AbortSignal): Promise<Response> {
    const headers = new Headers({ "Content-Type": "application/json", Accept: accept });
    if (this.#key) headers.set("Authorization", `Bearer ${this.#key}`);
    // A browser's fetch refuses to be called as another object's method.
    const send = this.#fetch;
    return this.reaching(send(this.#url, { method: "POST", headers, body, signal }));
  }

  /** What is not idempotent is tried again only if none of it can have run. */
  async retrying<T>(isIdempotent: boolean, attempt: () => Promise<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof GraphsvcError) || tries >= this.#retries) throw error;
        const asked = error.retryAfter ?? Infinity;
        if (asked > MAX_PAUSE_SECONDS || !(isIdempotent || didNotRun(error))) throw error;
        const least = Math.min(FIRST_PAUSE_SECONDS * 2 ** tries, MAX_PAUSE_SECONDS);
        // Callers that were refused together should not all come back together.
        const pause = Math.max(asked, least) * (1 + Math.random() / 4);
        await new Promise((resume) => setTimeout(resume, pause * 1000));
      }
    }
  }

  async reaching<T>(step: Promise<T>): Promise<T> {
    try {
      return await step;
    } catch (cause) {
      const where = this.#url.origin + this.#url.pathname;
      const message = `graphsvc does not answer at ${where}. Is \`graphsvc serve\` running?`;
      throw new UnavailableError(message, { cause, retryAfter: 0 });
    }
  }
}

export function bodyOf(query: string, variables: unknown): string {
  try {
    return JSON.stringify({ query, variables });
  } catch (cause) {
    throw new InvalidInputError(`The arguments cannot be sent: ${cause}.`, { cause });
  }
}

function didNotRun(error: GraphsvcError): boolean {
  const code = (error.cause as { cause?: { code?: string } } | undefined)?.cause?.code ?? "";
  return (
    error instanceof RateLimitError || error instanceof OverloadedError || NEVER_SENT.includes(code)
  );
}
