// Runs any query, mutation or subscription.
import { replies } from "../api.js";
import { failure, once, show, typedJson } from "../controls.js";
import { card, field, fill, h, json, muted } from "../dom.js";
import { reference } from "./reference.js";

const VARIABLES = "Variables, as JSON";
const KEPT_EVENTS = 50;
const OPENING = `{
  parseSchedule(text: "every weekday at 9am Berlin time") {
    cron
    description
    next(count: 3)
  }
}`;

export function consoleView({ signal }) {
  const run = once(() => new Promise(start));
  const onkeydown = (event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && run(event);
  const editor = (rows) => h("textarea", { rows, onkeydown, oninput: edited, spellcheck: "false" });
  const [query, variables, operation] = [editor(12), editor(2), h("select")];
  const choice = field("Operation", operation);
  const result = h("div.stack", { role: "status" }, muted("Nothing has been run yet."));
  const stop = h("button", { hidden: true, onclick: () => listening.abort() }, "Stop");
  const back = h("button", { onclick: () => put(drafts.pop()) }, "Back to my draft");
  // What Try has displaced, the latest last. An example that was not edited is no draft.
  const drafts = JSON.parse(sessionStorage.drafts ?? "[]");
  let listening = new AbortController();

  function edited() {
    Object.assign(sessionStorage, {
      query: query.value,
      variables: variables.value,
      drafts: JSON.stringify(drafts),
    });
    const [names, chosen] = [operationNames(query.value), operation.value];
    fill(
      operation,
      names.map((name) => h("option", { selected: name === chosen }, name)),
    );
    choice.hidden = names.length < 2;
    back.hidden = !drafts.length;
  }
  function put(texts) {
    [query.value, variables.value] = texts;
    edited();
  }
  function tryExample(example) {
    const isDraft = variables.value || ![sessionStorage.example, OPENING, ""].includes(query.value);
    if (isDraft) drafts.push([query.value, variables.value]);
    sessionStorage.example = example;
    put([example, ""]);
    query.focus();
  }

  /** Calls `answered` once there is a reply, or a subscription is in place. */
  async function start(answered) {
    listening.abort();
    const mine = (listening = new AbortController());
    const [state, events] = [h("div", null, muted("Running…")), h("div.stack")];
    let isListening = false;
    stop.hidden = false;
    fill(result, state, events);
    try {
      const operationName = choice.hidden ? null : operation.value;
      const body = {
        query: query.value,
        variables: typedJson(variables.value, VARIABLES),
        operationName,
      };
      for await (const reply of replies(body, mine.signal)) {
        if (reply) fill(events, json(reply), [...events.children].slice(0, KEPT_EVENTS));
        else if (!isListening) {
          // Leaving ends only a subscription, since it would cut a mutation off half way.
          signal.addEventListener("abort", () => mine.abort());
          if (signal.aborted) mine.abort();
          fill(state, muted("Listening. The newest comes first."));
          isListening = true;
        }
        answered();
      }
      fill(state, isListening && muted("Stopped."));
    } catch (error) {
      const stopped = isListening ? "Stopped." : "Stopped. A mutation may have run all the same.";
      fill(state, mine.signal.aborted ? muted(stopped) : failure(error));
    }
    if (listening === mine) stop.hidden = true;
    answered();
  }

  put([sessionStorage.query ?? OPENING, sessionStorage.variables ?? ""]);
  const schema = h("div");
  show(schema, () => reference(tryExample));
  const buttons = h(
    "div.row",
    null,
    choice,
    h("button.primary", { onclick: run }, "Run"),
    stop,
    back,
    muted("or Ctrl+Enter"),
  );
  const request = card("Request", field("Query", query), field(VARIABLES, variables), buttons);
  const columns = h(
    "div.split",
    null,
    h("div.stack", null, request, card("Result", result)),
    card("Schema", schema),
  );
  return h("div.page", null, h("h1", null, "Console"), columns);
}

/** Those outside any braces, strings and comments. */
function operationNames(text) {
  const tokens = text.match(/"""[\s\S]*?(?<!\\)"""|"(?:\\.|[^"\\\n])*"|#.*|[$@]?\w+|[{}()]/g) ?? [];
  const code = tokens.filter((each) => !/^["#]/.test(each));
  let depth = 0;
  return code.filter((token, at) => {
    depth += "{(".includes(token) - "})".includes(token);
    const opens =
      ["query", "mutation", "subscription"].includes(code[at - 1]) &&
      [undefined, "}"].includes(code[at - 2]);
    return depth === 0 && opens && /^\w/.test(token);
  });
}
