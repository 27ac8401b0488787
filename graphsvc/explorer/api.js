// Calls to the GraphQL API.
import { credentials, loseKey } from "./key.js";

const ENDPOINT = new URL("graphql", document.baseURI);

export const PAGE = "pageInfo { hasNextPage endCursor }";

/** The reply's data. Its first error is thrown. */
export async function ask(query, variables) {
  const { data, errors } = await replyOf(await post({ query, variables }, "application/json"));
  if (errors) throw Object.assign(new Error(errors[0].message), errors[0].extensions);
  return data;
}

/** The nodes of every page of a query's one connection. */
export async function askAll(query, variables, signal) {
  const all = [];
  for (let page; !signal.aborted && (page?.pageInfo.hasNextPage ?? true); all.push(...page.nodes)) {
    [page] = Object.values(await ask(query, { ...variables, after: page?.pageInfo.endCursor }));
  }
  return all;
}

/** Each whole reply to any operation. A null says that a subscription is in place. */
export async function* replies(body, signal) {
  const response = await post(body, "text/event-stream", signal);
  if (!response.ok) return yield await replyOf(response);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ; ) {
    const { done, value } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Error("The connection was lost.");
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) {
      if (line === "event: complete") return;
      if (line === ":") yield null;
      if (line.startsWith("data:")) yield checked(parseJson(line.slice("data:".length)));
    }
  }
}

/** A whole number that a double cannot hold keeps its digits, through `JSON.stringify` too. */
export function parseJson(text) {
  return JSON.parse(text, (_, value, context) =>
    !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
      ? JSON.rawJSON(context.source)
      : value,
  );
}

function post(body, accept, signal) {
  const headers = { "Content-Type": "application/json", Accept: accept, ...credentials() };
  return fetch(ENDPOINT, { method: "POST", headers, body: JSON.stringify(body), signal }).catch(
    unreachable,
  );
}

const replyOf = (response) => response.text().then(parseJson).then(checked, unreachable);

function checked(reply) {
  if (reply.errors?.[0].extensions?.code === "UNAUTHENTICATED") loseKey();
  return reply;
}

function unreachable() {
  throw new Error("The service does not answer. Is it still running?");
}
