// Runs any query, mutation or subscription.
import { send, subscribe } from "../api.js";
import { card, failure, field, fill, h, json, muted, show } from "../dom.js";
import { reference } from "./reference.js";

const KEPT_EVENTS = 50;
const OPENING = `{
  parseSchedule(text: "every weekday at 9am Berlin time") {
    cron
    description
    next(count: 3)
  }
}`;

export function consoleView({ signal }) {
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run();
  const editor = (name, rows, opening) =>
    h(
      "textarea",
      {
        rows,
        onkeydown,
        spellcheck: "false",
        oninput: ({ target }) => (sessionStorage[name] = target.value),
      },
      sessionStorage[name] ?? opening,
    );
  const [query, variables] = [editor("query", 12, OPENING), editor("variables", 2, "")];
  const result = h("div.stack", { role: "status" }, muted("Nothing has been run yet."));
  const stop = h("button", { hidden: true, onclick: () => listening.abort() }, "Stop");
  const schema = h("div");
  let listening = new AbortController();

  function run() {
    listening.abort();
    show(
      result,
      async () => {
        const body = { query: query.value, variables: parsed(variables.value) };
        const isSubscription = /^subscription\b/.test(body.query.replace(/#.*/g, "").trim());
        return isSubscription ? listen(body) : json(await send(body));
      },
      { retries: false },
    );
  }

  function listen(body) {
    const mine = (listening = new AbortController());
    const [state, events] = [
      h("div", null, muted("Listening. The newest comes first.")),
      h("div.stack"),
    ];
    stop.hidden = false;
    subscribe(body, AbortSignal.any([signal, mine.signal]), (event) =>
      fill(events, json(event), [...events.children].slice(0, KEPT_EVENTS)),
    )
      .then(() => muted("Stopped."), failure)
      .then((ending) => {
        fill(state, ending);
        if (listening === mine) stop.hidden = true;
      });
    return [state, events];
  }

  show(schema, () =>
    reference((example) => {
      sessionStorage.query = query.value = example;
      query.focus();
    }),
  );
  const buttons = h(
    "div.row",
    null,
    h("button.primary", { onclick: run }, "Run"),
    stop,
    muted("or Ctrl+Enter"),
  );
  return h(
    "div.page",
    null,
    h("h1", null, "Console"),
    h(
      "div.split",
      null,
      h(
        "div.stack",
        null,
        card("Request", field("Query", query), field("Variables, as JSON", variables), buttons),
        card("Result", result),
      ),
      card("Schema", schema),
    ),
  );
}

function parsed(text) {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new Error(`The variables are not JSON. ${error.message}`);
  }
}
