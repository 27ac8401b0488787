// Calls to the GraphQL API, and the key that they carry.

const ENDPOINT = new URL("graphql", document.baseURI);
const dialog = document.querySelector("dialog");
const dropKey = document.querySelector("#drop-key");
let asking = null;

export const PAGE = "pageInfo { hasNextPage endCursor }";

dropKey.hidden = !sessionStorage.apiKey;
dropKey.onclick = () => {
  sessionStorage.clear();
  location.reload();
};

/** The reply's data. Its first error is thrown. */
export async function ask(query, variables) {
  const { data, errors } = await send({ query, variables });
  if (errors) throw Object.assign(new Error(errors[0].message), errors[0].extensions);
  return data;
}

/** The whole reply. It asks for a key until one works, or the reader gives up. */
export async function send(body) {
  for (;;) {
    const key = sessionStorage.apiKey;
    const reply = await post(body);
    if (reply.errors?.[0].extensions?.code !== "UNAUTHENTICATED") return reply;
    if (key === sessionStorage.apiKey && !(await (asking ??= askForKey()))) return reply;
  }
}

/** Passes on each result until the signal ends it. */
export async function subscribe(payload, signal, onResult) {
  await ask("{ __typename }");
  if (signal.aborted) return;
  const socket = new WebSocket(ENDPOINT.href.replace(/^http/, "ws"), "graphql-transport-ws");
  const say = (message) => socket.send(JSON.stringify(message));
  signal.addEventListener("abort", () => socket.close(1000));
  socket.onopen = () => say({ type: "connection_init", payload: credentials() });
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "connection_ack") say({ type: "subscribe", id: "1", payload });
    if (message.type === "next") onResult(message.payload);
    if (message.type === "error") onResult({ errors: message.payload });
    if (["error", "complete"].includes(message.type)) socket.close(1000);
  };
  const { code, reason } = await new Promise((resolve) => (socket.onclose = resolve));
  if (code !== 1000 && !signal.aborted) throw new Error(reason || "The connection was lost.");
}

function credentials() {
  // A header holds bytes, and the service compares a key as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(sessionStorage.apiKey ?? ""));
  return bytes ? { Authorization: `Bearer ${bytes}` } : {};
}

async function post(body) {
  const headers = { "Content-Type": "application/json", ...credentials() };
  try {
    return await (
      await fetch(ENDPOINT, { method: "POST", headers, body: JSON.stringify(body) })
    ).json();
  } catch {
    throw new Error("The service does not answer. Is it still running?");
  }
}

async function askForKey() {
  const input = dialog.querySelector("input");
  dialog.querySelector("[role=alert]").hidden = !sessionStorage.apiKey;
  dialog.returnValue = input.value = "";
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  asking = null;
  if (!dialog.returnValue) return false;
  sessionStorage.apiKey = input.value.trim();
  input.value = "";
  dropKey.hidden = false;
  return true;
}
