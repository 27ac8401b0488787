/** A middleware for the Vercel AI SDK that puts memory in the prompt, and records each turn. */

import type { LanguageModelMiddleware } from "ai";
import type { Client } from "./client.js";
import type { ScopeInput, TurnInput } from "./generated.js";

type Params = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type Prompt = Params["prompt"];
type Part = { type: string; text?: string };

const MAX_TEXT_CHARS = 100_000;
const MAX_KNOWN = 1_000;
const PROFILE_CHARS = 1_800;
const CUT_OFF = ["length", "content-filter", "error"];

export interface MemoryOptions {
  /** The user's, for words such as "yesterday". */
  timezone?: string;
  /** With this, the model is called and its reply is returned even if graphsvc fails. */
  onError?: (error: unknown) => void;
}

/** Ids under a call's `providerOptions.graphsvc` are laid over the client's scope. */
export function memoryMiddleware(
  client: Client,
  { timezone, onError }: MemoryOptions = {},
): LanguageModelMiddleware {
  const scoped = (params: Params) =>
    client.within((params.providerOptions?.graphsvc ?? {}) as ScopeInput);
  // By the prompt that the model is given: the turns of the one that the caller gave.
  const given = new WeakMap<Prompt, { history: TurnInput[]; unanswered: TurnInput[] }>();

  async function record(params: Params, turns: TurnInput[]) {
    if (turns.length) await scoped(params).recordTurns(turns).catch(onError);
  }

  const questions = (params: Params) => given.get(params.prompt)?.unanswered ?? [];
  const reply = (params: Params, text: string) =>
    text ? [named(given.get(params.prompt)?.history.at(-1), "assistant", text)] : [];

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const history = turnsOf(params.prompt);
      const answered = params.prompt.findLastIndex((each) => /assistant|tool/.test(each.role));
      const unanswered = history.slice(turnsOf(params.prompt.slice(0, answered + 1)).length);
      const asked = params.prompt.findLast((each) => each.role === "user");
      const question = asked && textOf(asked.content);
      const known = history.slice(-MAX_KNOWN).map((each) => each.externalId ?? "");
      const options = { timezone, known, profileChars: PROFILE_CHARS };
      const memory = await (question
        ? scoped(params).context(question, options)
        : scoped(params)
            .profileBlock()
            .then(({ text }) => ({ text: "", profile: text }))
      ).catch(onError);
      const prompt = withMemory(params.prompt, memory?.profile ?? "", memory?.text ?? "");
      given.set(prompt, { history, unanswered });
      return { ...params, prompt };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      const text = CUT_OFF.includes(result.finishReason.unified) ? "" : textOf(result.content);
      await record(params, [...questions(params), ...reply(params, text)]);
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      // The user's turn is stored now, since a reader may stop before the stream's end.
      const asked = record(params, questions(params));
      // Its failure is raised at the stream's end.
      asked.catch(() => {});
      let [text, isFinished, isBroken] = ["", false, false];
      const stream = result.stream.pipeThrough(
        new TransformStream({
          transform(part, output) {
            if (part.type === "text-delta") text += part.delta;
            if (part.type === "error") isBroken = true;
            if (part.type === "finish") isFinished = !CUT_OFF.includes(part.finishReason.unified);
            output.enqueue(part);
          },
          async flush() {
            await asked;
            if (!isFinished || isBroken) return;
            await record(params, reply(params, textOf([{ type: "text", text }])));
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/** Only the block changes from turn to turn, so it goes where a prompt cache loses the least. */
function withMemory(given: Prompt, profile: string, text: string): Prompt {
  const at = given.findLastIndex((each) => each.role === "user");
  const prompt = given.map((each, place): Prompt[number] =>
    text && place === at && each.role === "user"
      ? { ...each, content: [...each.content, { type: "text", text }] }
      : each,
  );
  const [first, ...rest] = prompt;
  if (!profile) return prompt;
  return first?.role === "system"
    ? [{ ...first, content: `${first.content}\n\n${profile}` }, ...rest]
    : [{ role: "system", content: profile }, ...prompt];
}

function turnsOf(prompt: Prompt): TurnInput[] {
  const turns: TurnInput[] = [];
  for (const each of prompt) {
    const text = (each.role === "user" || each.role === "assistant") && textOf(each.content);
    if (text) turns.push(named(turns.at(-1), each.role, text));
  }
  return turns;
}

/** Its id is a hash of the day and the conversation so far, so a retry stores nothing twice. */
function named(before: TurnInput | undefined, role: string, text: string): TurnInput {
  const hashed = `${before?.externalId ?? new Date().toISOString().slice(0, 10)} ${role} ${text}`;
  // Two lanes of FNV-1a, since a browser has `crypto.subtle` only on a secure origin.
  let [low, high] = [0x811c9dc5, 0x9dc5811c];
  for (let at = 0; at < hashed.length; at++) {
    low = Math.imul(low ^ hashed.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ hashed.charCodeAt(at) ^ (low >>> 16), 0x01000193);
  }
  return { role, text, externalId: `${(high >>> 0).toString(16)}-${(low >>> 0).toString(16)}` };
}

function textOf(parts: readonly Part[]): string {
  const whole = parts
    .flatMap((each) => (each.type === "text" ? each.text : []))
    .join("\n")
    .trim();
  // A cut can leave half of a surrogate pair.
  return whole.slice(0, MAX_TEXT_CHARS).replace(/[\ud800-\udbff]$/, "");
}
