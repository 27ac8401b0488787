import assert from "node:assert/strict";
import { test } from "node:test";
import {
  generateText,
  jsonSchema,
  simulateReadableStream,
  stepCountIs,
  streamText,
  tool,
  wrapLanguageModel,
} from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { memoryMiddleware } from "graphsvc-client/ai-sdk";
import { fresh } from "./support.js";

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};
const stop = { unified: "stop", raw: "stop" } as const;

/** It calls the tool if there is one that has not yet answered, and otherwise says "Noted." */
function scripted() {
  return new MockLanguageModelV3({
    doGenerate: async ({ tools, prompt }) => {
      const calls = tools?.length && prompt.at(-1)?.role === "user";
      const call = { type: "tool-call", toolCallId: "1", toolName: "clock", input: "{}" } as const;
      return {
        content: [calls ? call : { type: "text", text: "Noted." }],
        finishReason: calls ? { unified: "tool-calls", raw: "tool" } : stop,
        usage,
        warnings: [],
      };
    },
    doStream: async () => ({
      stream: simulateReadableStream({
        chunks: [
          { type: "text-start", id: "1" },
          { type: "text-delta", id: "1", delta: "It is " },
          { type: "text-delta", id: "1", delta: "Dot." },
          { type: "text-end", id: "1" },
          { type: "finish", finishReason: stop, usage },
        ],
      }),
    }),
  });
}

test("a turn with a tool is recorded once, and reaches a later stream's prompt", async () => {
  const [{ client }, inner] = [fresh({ threadId: "a" }), scripted()];
  const model = wrapLanguageModel({ model: inner, middleware: memoryMiddleware(client) });
  const clock = tool({ inputSchema: jsonSchema({ type: "object" }), execute: async () => "Noon" });
  await generateText({
    model,
    prompt: "My canary is called Dot.",
    tools: { clock },
    stopWhen: stepCountIs(2),
  });
  const prompt = "What is my canary called?";
  const providerOptions = { graphsvc: { threadId: "b" } };
  assert.equal(
    await streamText({ model, system: "Be brief.", prompt, providerOptions }).text,
    "It is Dot.",
  );

  assert.match(`${inner.doStreamCalls[0].prompt[0].content}`, /^Be brief\.\n\n.*called Dot/s);
  const said = async (threadId: string) =>
    (await client.within({ threadId }).thread())?.messages.map((each) => each.text);
  assert.deepEqual(await said("a"), ["My canary is called Dot.", "Noted."]);
  assert.deepEqual(await said("b"), [prompt, "It is Dot."]);
});

test("a failure of the service fails the call, unless there is an onError", async () => {
  const { client } = fresh({ key: "wrong" });
  const errors: unknown[] = [];
  const ask = (onError?: (error: unknown) => void) => {
    const middleware = memoryMiddleware(client, { onError });
    return generateText({
      model: wrapLanguageModel({ model: scripted(), middleware }),
      prompt: "Hello",
    });
  };
  await assert.rejects(ask(), { name: "UnauthenticatedError" });
  assert.deepEqual([(await ask((error) => errors.push(error))).text, errors.length], ["Noted.", 2]);
});
