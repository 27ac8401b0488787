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

test("the system message stays the same, and the block follows the question", async () => {
  const [{ client }, inner] = [fresh({ threadId: "a" }), scripted()];
  const told = ["I'm allergic to peanuts.", "I left my umbrella at the Blue Lantern."];
  await client.within({ threadId: "b" }).recordTurns(told);
  const model = wrapLanguageModel({ model: inner, middleware: memoryMiddleware(client) });
  const asked = ["I am vegan now.", "Where did I leave my umbrella?"];
  for (const prompt of asked) await generateText({ model, prompt });
  const [first, second] = inner.doGenerateCalls.map((each) => each.prompt);
  assert.match(`${first[0].content}`, /peanuts/);
  assert.deepEqual(first[0], second[0]);
  assert.match(JSON.stringify(second[1]), /umbrella\?.*Blue Lantern/);
  assert.equal((await client.thread())?.messages[2].text, asked[1]);
});

test("a broken reply is not stored, and asking again stores the question once", async () => {
  const { client } = fresh({ threadId: "a" });
  const broken = new MockLanguageModelV3({
    doStream: async () => ({
      stream: simulateReadableStream({
        chunks: [
          { type: "text-start", id: "1" },
          { type: "text-delta", id: "1", delta: "It is " },
          { type: "error", error: "Overloaded" },
          { type: "finish", finishReason: stop, usage },
        ],
      }),
    }),
  });
  for (const inner of [broken, scripted()]) {
    const model = wrapLanguageModel({ model: inner, middleware: memoryMiddleware(client) });
    await streamText({ model, prompt: "Which bird?", onError() {} }).consumeStream();
  }
  const said = (await client.thread())?.messages.map((each) => each.text);
  assert.deepEqual(said, ["Which bird?", "It is Dot."]);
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
