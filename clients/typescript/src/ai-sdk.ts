/** A middleware for the Vercel AI SDK that puts the block in the prompt, and records each turn. */

import type { LanguageModelMiddleware } from "ai";
import type { Client } from "./client.js";
import type { ScopeInput } from "./generated.js";

type Params = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0]["params"];
type Part = { type: string; text?: string };

const MAX_TEXT_CHARS = 100_000;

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

  async function record(params: Params, texts: Record<string, string[]>) {
    const turns = Object.entries(texts).flatMap(([role, each]) =>
      each.filter(Boolean).map((text) => ({ role, text })),
    );
    if (turns.length) await scoped(params).recordTurns(turns).catch(onError);
  }

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const asked = params.prompt.findLast((each) => each.role === "user");
      const question = asked && textOf(asked.content);
      if (!question) return params;
      const block = await scoped(params).context(question, { timezone }).catch(onError);
      if (!block?.text) return params;
      const [first, ...rest] = params.prompt;
      const prompt: Params["prompt"] =
        first?.role === "system"
          ? [{ ...first, content: `${first.content}\n\n${block.text}` }, ...rest]
          : [{ role: "system", content: block.text }, ...params.prompt];
      return { ...params, prompt };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      await record(params, { user: unanswered(params), assistant: [textOf(result.content)] });
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      // The user's turn is stored now, since a reader may stop before the stream's end.
      const asked = record(params, { user: unanswered(params) });
      // Its failure is raised at the stream's end.
      asked.catch(() => {});
      let text = "";
      const stream = result.stream.pipeThrough(
        new TransformStream({
          transform(part, output) {
            if (part.type === "text-delta") text += part.delta;
            output.enqueue(part);
          },
          async flush() {
            await asked;
            await record(params, { assistant: [textOf([{ type: "text", text }])] });
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/** The user's messages that end the prompt. A call that follows a tool's result has none. */
function unanswered({ prompt }: Params): string[] {
  const start = prompt.findLastIndex((each) => each.role === "assistant" || each.role === "tool");
  return prompt
    .slice(start + 1)
    .flatMap((each) => (each.role === "user" ? textOf(each.content) : []));
}

function textOf(parts: readonly Part[]): string {
  const whole = parts
    .flatMap((each) => (each.type === "text" ? each.text : []))
    .join("\n")
    .trim();
  // A cut can leave half of a surrogate pair.
  return whole.slice(0, MAX_TEXT_CHARS).replace(/[\ud800-\udbff]$/, "");
}
