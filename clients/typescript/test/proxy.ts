// tests/e2e/test_typescript_client.py runs this against a proxy at GRAPHSVC_URL, and reads its output.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";

const model = createOpenAICompatible({
  name: "graphsvc",
  baseURL: `${process.env.GRAPHSVC_URL}/v1`,
  headers: { "X-Graphsvc-User": process.argv[2] },
})("m");

const clock = tool({ inputSchema: jsonSchema({ type: "object" }), execute: async () => "Noon" });
const first = await generateText({ model, prompt: "My canary is called Dot." });
const second = streamText({
  model,
  prompt: "What is my canary called?",
  tools: { clock },
  stopWhen: stepCountIs(2),
});
console.log(JSON.stringify([first.text, await second.text]));
